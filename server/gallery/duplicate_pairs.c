#include "server/gallery/duplicate_pairs.h"

#include "core/runtime/recogniser/recogniser.h"
#include "server/gallery/cohort.h"
#include "server/store/vectors.h"

#include <math.h>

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

static CfCohort cohort_of(const PairSearch *search, CfEntry probe, const float *values) {
    return cohort_draw(&(CohortSource){search->index->codes}, 1, values, probe.subject);
}

static size_t people_in(const PairSearch *search) {
    return MAX(cf_index_subjects(search->index->codes), 1);
}

typedef struct {
    float min_scores[CF_INDEX_KINDS];
} Bounds;

/* Drift and further templates only raise a threshold, so these are the lowest that a pair has. */
static void set_bounds(const PairSearch *search, CfRangeSearch *range, Bounds *bounds) {
    size_t counts[CF_INDEX_KINDS], people = people_in(search);
    cf_index_count(search->index->codes, (CfFilter){0}, counts);
    CfCohort cohort = cohort_of(search, range->own, range->values);
    CfImpostors impostors =
        cf_impostors_of(search->model, range->own.kind, (CfDrift){0}, cohort, people);
    g_free(cohort.scores);
    double rate = cf_chance_in((double)people, search->max_chance);
    for (int kind = 0; kind < CF_INDEX_KINDS; kind++)
        bounds->min_scores[kind] =
            counts[kind]
                ? (float)cf_threshold(&impostors, &(CfComparison){.modality = kind}, rate).score
                : INFINITY;
    range->min_scores = bounds->min_scores;
}

typedef struct {
    CfEntry entry;
    const float *values;
} Side;

static double chance_of(const PairSearch *search, Side probe, Side other, float score) {
    CfCandidate candidate = {
        .comparison = {
            score, other.entry.kind, cf_drift_of(search->model, other.values),
            cf_index_holding(search->index->codes, other.entry.subject, other.entry.kind)}};
    CfFound found = {&candidate, 1, people_in(search),
                     .cohort = cohort_of(search, probe.entry, probe.values)};
    cf_weigh(search->model,
             &(CfProbe){.modality = probe.entry.kind, .values = (float *)probe.values}, &found);
    g_free(found.cohort.scores);
    return cf_chance_in(1 / (double)found.people, candidate.chance);
}

static void judge_pair(const PairSearch *search, Side earlier, Side later, GArray *pairs) {
    float score = cf_cosine(later.values, earlier.values, search->model->dimension);
    TemplatePair pair = {chance_of(search, later, earlier, score), earlier.entry, later.entry,
                         score};
    if (pair.chance <= search->max_chance)
        pair.chance = fmax(pair.chance, chance_of(search, earlier, later, score));
    if (pair.chance <= search->max_chance)
        g_array_append_val(pairs, pair);
}

static bool judge_hits(const PairSearch *search, const CfRangeSearch *range, GArray *pairs,
                       GError **error) {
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
            judge_pair(search, (Side){*earlier, values + i * dimension},
                       (Side){range->own, range->values}, pairs);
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
    g_autofree Bounds *bounds = g_new(Bounds, count);
    CfRangeSearch ranges[CF_RANGE_BATCH];
    for (size_t i = 0; i < count; i++)
        if (found[i]) {
            ranges[present] = (CfRangeSearch){.values = values + i * dimension, .own = batch[i]};
            set_bounds(search, &ranges[present], &bounds[present]);
            present++;
        }
    bool ok = cf_index_range_search(search->index->codes, ranges, present, error);
    for (size_t i = 0; ok && i < present; i++)
        ok = !ranges[i].hit_count || judge_hits(search, &ranges[i], pairs, error);
    return ok;
}
