/* A ROC curve bends only at genuine scores. So these are sorted first, and each impostor score
 * is counted in the gap between two of them; the histogram's bins tell where to look. */
#include "core/trainer/eval/metrics.h"

#include <math.h>

/* One cosine rounds differently in a dot product and in a matrix product. */
static const float TIE = 1e-6F;

typedef struct {
    float bar; /* the genuine score, less the margin of a tie */
    size_t probe;
} Genuine;

typedef struct {
    const CfScores *scores;
    CfMetrics *metrics;
    Genuine *genuine; /* rising */
    size_t genuine_count;
    uint64_t *gaps;                    /* impostors that reach exactly so many of `genuine` */
    uint32_t below[CF_SCORE_BINS + 1]; /* how many of `genuine` lie in lower bins */
} Tally;

static void start_outcomes(const CfScores *scores, CfOutcome *outcomes, size_t count) {
    g_autofree bool *unenrolled = g_new0(bool, scores->person_count);
    for (size_t i = 0; i < scores->gallery.refused_count; i++)
        unenrolled[scores->gallery.refused[i]] = true;
    size_t rows = scores->probes.embeddings->rows;
    for (size_t i = 0; i < count; i++) {
        int person = i < rows ? scores->probes.people[i] : scores->probes.refused[i - rows];
        int subject = scores->subjects[person];
        bool scored = i < rows && subject >= 0;
        outcomes[i] =
            (CfOutcome){.person = person,
                        .mated = subject >= 0 || unenrolled[person],
                        .rank = scored,
                        .genuine = scored ? cf_scores_pair(scores, i, subject) : -INFINITY,
                        .impostor = -1,
                        .impostor_score = -INFINITY};
    }
}

static int by_bar(const void *a, const void *b) {
    float x = ((const Genuine *)a)->bar, y = ((const Genuine *)b)->bar;
    return (x > y) - (x < y);
}

static void sort_genuine(Tally *tally) {
    const CfMetrics *metrics = tally->metrics;
    for (size_t i = 0; i < metrics->probe_count; i++)
        if (metrics->outcomes[i].rank)
            tally->genuine[tally->genuine_count++] =
                (Genuine){metrics->outcomes[i].genuine - TIE, i};
    qsort(tally->genuine, tally->genuine_count, sizeof(Genuine), by_bar);
    size_t passed = 0;
    for (int bin = 0; bin <= CF_SCORE_BINS; bin++) {
        while (passed < tally->genuine_count && cf_score_bin(tally->genuine[passed].bar) < bin)
            passed++;
        tally->below[bin] = passed;
    }
}

static void count_impostor(Tally *tally, float score) {
    int bin = cf_score_bin(score);
    size_t gap = tally->below[bin], end = tally->below[bin + 1];
    while (gap < end) {
        size_t middle = (gap + end) / 2;
        if (tally->genuine[middle].bar <= score)
            gap = middle + 1;
        else
            end = middle;
    }
    tally->gaps[gap]++;
    tally->metrics->impostor_bins[bin]++;
}

static void count_probe(size_t probe, const float *row, void *context) {
    Tally *tally = context;
    const CfScores *scores = tally->scores;
    CfOutcome outcome = tally->metrics->outcomes[probe];
    float bar = outcome.rank ? outcome.genuine - TIE : INFINITY;
    for (size_t subject = 0; subject < scores->subject_count; subject++) {
        if (scores->people[subject] == outcome.person)
            continue;
        count_impostor(tally, row[subject]);
        outcome.rank += row[subject] >= bar;
        if (row[subject] > outcome.impostor_score) {
            outcome.impostor_score = row[subject];
            outcome.impostor = scores->people[subject];
        }
    }
    tally->metrics->outcomes[probe] = outcome;
}

static void sum_gaps(const Tally *tally) {
    uint64_t above = 0;
    for (size_t gap = tally->genuine_count; gap > 0; gap--) {
        above += tally->gaps[gap];
        tally->metrics->outcomes[tally->genuine[gap - 1].probe].impostors_above = above;
    }
    tally->metrics->impostor_count = above + tally->gaps[0];
}

CfMetrics *cf_metrics_of(const CfScores *scores) {
    size_t count = scores->probes.embeddings->rows + scores->probes.refused_count;
    CfMetrics *metrics = g_new0(CfMetrics, 1);
    metrics->probe_count = count;
    metrics->outcomes = g_new(CfOutcome, count);
    metrics->person_count = scores->person_count;
    metrics->subject_count = scores->subject_count;
    start_outcomes(scores, metrics->outcomes, count);

    g_autofree Genuine *genuine = g_new(Genuine, count + 1);
    g_autofree uint64_t *gaps = g_new0(uint64_t, count + 1);
    Tally tally = {.scores = scores, .metrics = metrics, .genuine = genuine, .gaps = gaps};
    sort_genuine(&tally);
    cf_scores_visit(scores, count_probe, &tally);
    sum_gaps(&tally);
    return metrics;
}

CfMetrics *cf_metrics_new(const CfLabelled *gallery, const CfLabelled *probes) {
    g_autoptr(CfScores) scores = cf_scores_new(gallery, probes, CF_CLASSIFIER_COSINE);
    return cf_metrics_of(scores);
}

void cf_metrics_free(CfMetrics *metrics) {
    if (metrics)
        g_free(metrics->outcomes);
    g_free(metrics);
}
