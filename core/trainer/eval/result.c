#include "core/trainer/eval/result.h"

#include <math.h>

double cf_roc_rate(int point) {
    return pow(10, CF_ROC_DECADES * ((double)point / (CF_ROC_POINTS - 1) - 1));
}

static void count_samples(CfCounts *counts, const CfTrial *trial) {
    counts->subjects = trial->metrics->subject_count;
    counts->templates = trial->gallery.embeddings.rows;
    counts->not_enrolled = trial->gallery.count - counts->templates;
    counts->probes = trial->probes.count;
    counts->probes_refused = trial->probes.count - trial->probes.embeddings.rows;
    counts->impostor_pairs = trial->metrics->impostor_count;
    for (size_t probe = 0; probe < trial->probes.count; probe++)
        counts->strangers += !trial->metrics->outcomes[probe].mated;
}

static void fill_bars(CfScoreBars *bars, const CfMetrics *metrics) {
    g_autofree uint32_t *genuine = g_new0(uint32_t, CF_SCORE_BINS);
    double genuine_count = 0;
    for (size_t probe = 0; probe < metrics->probe_count; probe++)
        if (metrics->outcomes[probe].rank) {
            genuine[cf_score_bin(metrics->outcomes[probe].genuine)]++;
            genuine_count++;
        }
    int first = 0, last = CF_SCORE_BINS - 1;
    while (first < last && !genuine[first] && !metrics->impostor_bins[first])
        first++;
    while (first < last && !genuine[last] && !metrics->impostor_bins[last])
        last--;
    int width = (last - first) / CF_SCORE_BARS + 1;
    bars->low = 2.0F * first / CF_SCORE_BINS - 1;
    bars->high = bars->low + 2.0F * width * CF_SCORE_BARS / CF_SCORE_BINS;
    for (int bin = first; bin <= last; bin++) {
        int bar = (bin - first) / width;
        bars->genuine[bar] += genuine[bin] / MAX(genuine_count, 1);
        bars->impostor[bar] +=
            (double)metrics->impostor_bins[bin] / MAX(metrics->impostor_count, 1);
    }
}

static size_t nearest_item(const CfTrial *trial, size_t probe, int person) {
    int subject = trial->scores->subjects[person];
    return trial->gallery.items[cf_scores_nearest(trial->scores, probe, subject, NULL)];
}

static int worst_first(const void *a, const void *b) {
    const CfOutcome *x = &((const CfMistake *)a)->outcome, *y = &((const CfMistake *)b)->outcome;
    float gap = (y->impostor_score - y->genuine) - (x->impostor_score - x->genuine);
    return (gap > 0) - (gap < 0);
}

static void keep_mistakes(CfResult *result, const CfTrial *trial) {
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(CfMistake));
    for (size_t probe = 0; probe < trial->probes.count; probe++) {
        CfOutcome outcome = trial->metrics->outcomes[probe];
        if (outcome.rank < 2)
            continue;
        CfMistake mistake = {trial->probes.items[probe], nearest_item(trial, probe, outcome.person),
                             nearest_item(trial, probe, outcome.impostor), outcome};
        g_array_append_val(all, mistake);
    }
    g_array_sort(all, worst_first);
    result->mistake_count = MIN(all->len, CF_MAX_MISTAKES);
    for (size_t i = 0; i < result->mistake_count; i++)
        result->mistakes[i] = g_array_index(all, CfMistake, i);
}

void cf_result_add(CfResult *result, const GArray *figures, const CfTrial *trial) {
    if (result->runs++ == 0) {
        result->estimates = g_new0(CfEstimate, figures->len);
        count_samples(&result->counts, trial);
        fill_bars(&result->bars, trial->metrics);
        keep_mistakes(result, trial);
    }
    for (unsigned i = 0; i < figures->len; i++)
        cf_estimate_add(&result->estimates[i],
                        cf_figure_measure(&g_array_index(figures, CfFigure, i), trial));
    for (int rank = 1; rank <= CF_CMC_RANKS; rank++)
        cf_estimate_add(&result->cmc[rank - 1], cf_metrics_rank(trial->metrics, rank));
    for (int point = 0; point < CF_ROC_POINTS; point++)
        cf_estimate_add(&result->roc[point],
                        cf_metrics_verified(trial->metrics, cf_roc_rate(point)));
}
