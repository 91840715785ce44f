#include "server/gallery/duplicate_pairs.h"

#include "core/runtime/model/decision.h"
#include "server/store/vectors.h"

#include <math.h>

/* Such a score is another copy of the picture. Many of them in the cohort would otherwise teach
 * that strangers score so high, and hide each other. */
#define COPY_SCORE 0.95f

static int compare_ids(const void *first, const void *second) {
    int64_t a = ((const CfEntry *)first)->id, b = ((const CfEntry *)second)->id;
    return (a > b) - (a < b);
}

const CfEntry *entries_find(const GArray *entries, int64_t id) {
    CfEntry wanted = {.id = id};
    return entries->len ? bsearch(&wanted, entries->data, entries->len, sizeof wanted, compare_ids)
                        : NULL;
}

static bool fetch(const PairSearch *search, const int64_t *ids, size_t count, float *values,
                  bool *found, GError **error) {
    Db *db = store_read(search->store, DB_READ);
    store_fetch_vectors(db, search->index->generation, ids, count, search->model->dimension, values,
                        found);
    return store_end_read(search->store, db, error);
}

static CfImpostors impostors_of(const PairSearch *search, CfEntry probe, const float *values) {
    CfIndexScore drawn[CF_INDEX_COHORT];
    CfCohortScore scores[CF_INDEX_COHORT];
    CfCohort cohort = {scores, 0};
    size_t count = cf_index_score_cohort(search->index->codes, values, drawn);
    for (size_t i = 0; i < count; i++)
        if (drawn[i].subject != probe.subject && drawn[i].score < COPY_SCORE)
            scores[cohort.count++] = (CfCohortScore){drawn[i].score, drawn[i].kind, true};
    return cf_impostors_of(search->model, probe.kind, cf_drift_of(search->model, values), cohort,
                           1);
}

typedef struct {
    CfImpostors impostors;
    float min_scores[CF_INDEX_KINDS];
} Probe;

/* A template's drift can only raise its threshold, so these are the lowest that a pair can have. */
static void start_probe(const PairSearch *search, CfRangeSearch *range, Probe *probe) {
    size_t counts[CF_INDEX_KINDS];
    cf_index_count(search->index->codes, (CfFilter){0}, counts);
    probe->impostors = impostors_of(search, range->own, range->values);
    for (int kind = 0; kind < CF_INDEX_KINDS; kind++) {
        probe->min_scores[kind] = INFINITY;
        if (counts[kind])
            probe->min_scores[kind] =
                (float)cf_decide(&probe->impostors, &(CfComparison){.modality = kind},
                                 search->max_chance)
                    .threshold;
    }
    range->min_scores = probe->min_scores;
}

static void judge_pair(const PairSearch *search, const CfRangeSearch *range, const Probe *probe,
                       CfEntry earlier, const float *values, GArray *pairs) {
    float score = cf_cosine(range->values, values, search->model->dimension);
    CfComparison forward = {score, earlier.kind, cf_drift_of(search->model, values)};
    double chance = cf_false_match_chance(&probe->impostors, &forward);
    if (chance > search->max_chance)
        return;
    CfImpostors others = impostors_of(search, earlier, values);
    CfComparison backward = {score, range->own.kind, probe->impostors.drift};
    TemplatePair pair = {fmax(chance, cf_false_match_chance(&others, &backward)), earlier,
                         range->own, score};
    if (pair.chance <= search->max_chance)
        g_array_append_val(pairs, pair);
}

static bool judge_hits(const PairSearch *search, const CfRangeSearch *range, const Probe *probe,
                       GArray *pairs, GError **error) {
    size_t dimension = search->model->dimension;
    int64_t ids[CF_RANGE_HITS] = {0};
    bool found[CF_RANGE_HITS] = {0};
    for (size_t i = 0; i < range->hit_count; i++)
        ids[i] = range->hits[i].id;
    g_autofree float *values = g_malloc_n(range->hit_count, dimension * sizeof(float));
    if (!fetch(search, ids, range->hit_count, values, found, error))
        return false;
    for (size_t i = 0; i < range->hit_count; i++) {
        const CfEntry *earlier = found[i] ? entries_find(search->entries, ids[i]) : NULL;
        if (earlier && earlier->subject != range->own.subject)
            judge_pair(search, range, probe, *earlier, values + i * dimension, pairs);
    }
    return true;
}

bool pairs_find(const PairSearch *search, const CfEntry *batch, size_t count, GArray *pairs,
                GError **error) {
    size_t dimension = search->model->dimension, present = 0;
    int64_t ids[CF_RANGE_BATCH] = {0};
    bool found[CF_RANGE_BATCH] = {0};
    for (size_t i = 0; i < count; i++)
        ids[i] = batch[i].id;
    g_autofree float *values = g_malloc_n(count, dimension * sizeof(float));
    if (!fetch(search, ids, count, values, found, error))
        return false;
    g_autofree Probe *probes = g_new(Probe, count);
    CfRangeSearch ranges[CF_RANGE_BATCH];
    for (size_t i = 0; i < count; i++)
        if (found[i]) {
            ranges[present] = (CfRangeSearch){.values = values + i * dimension, .own = batch[i]};
            start_probe(search, &ranges[present], &probes[present]);
            present++;
        }
    bool ok = cf_index_range_search(search->index->codes, ranges, present, error);
    for (size_t i = 0; ok && i < present; i++)
        ok = !ranges[i].hit_count || judge_hits(search, &ranges[i], &probes[i], pairs, error);
    return ok;
}
