#include "server/gallery/cohort.h"

#include <math.h>

_Static_assert((int)CF_INDEX_COHORT <= (int)CF_MAX_COHORT,
               "the index scores no more than a cohort holds");

static CfCohort draw_one(CohortSource source, const float *probe, int64_t except_subject) {
    CfIndexScore scores[CF_INDEX_COHORT];
    size_t count = cf_index_score_cohort(source.index, probe, scores);
    CfCohort cohort = {g_new(CfCohortScore, count), 0};
    for (size_t i = 0; i < count; i++)
        if (scores[i].subject != except_subject)
            cohort.scores[cohort.count++] =
                (CfCohortScore){scores[i].score, scores[i].kind,
                                cf_filter_accepts(source.filter, scores[i].subject)};
    return cohort;
}

static int by_modality_and_score(const void *first, const void *second) {
    const CfCohortScore *a = first, *b = second;
    return a->modality != b->modality ? a->modality - b->modality
                                      : (a->score > b->score) - (a->score < b->score);
}

/* Evenly spaced quantiles keep the distribution's shape, and are the same on every daemon. */
static void add_quantiles(CfCohort *pool, CfCohort from, size_t wanted) {
    wanted = MIN(wanted, MIN(from.count, CF_MAX_COHORT - pool->count));
    if (wanted < from.count)
        qsort(from.scores, from.count, sizeof *from.scores, by_modality_and_score);
    for (size_t i = 0; i < wanted; i++)
        pool->scores[pool->count++] = from.scores[(2 * i + 1) * from.count / (2 * wanted)];
}

CfCohort cohort_draw(const CohortSource *sources, size_t count, const float *probe,
                     int64_t except_subject) {
    if (count == 1)
        return draw_one(*sources, probe, except_subject);
    g_autofree CfCohort *drawn = g_new(CfCohort, count);
    g_autofree double *sizes = g_new(double, count);
    double total = 0, fraction = 1; /* of each gallery's subjects that the pool takes */
    for (size_t i = 0; i < count; i++) {
        drawn[i] = draw_one(sources[i], probe, except_subject);
        total += sizes[i] = (double)cf_index_subjects(sources[i].index);
        if (sizes[i] > CF_INDEX_COHORT / 2.0)
            fraction = fmin(fraction, (double)drawn[i].count / sizes[i]);
    }
    fraction = fmin(fraction, (double)(CF_MAX_COHORT - count) / fmax(total, 1));
    CfCohort pool = {g_new(CfCohortScore, CF_MAX_COHORT), 0};
    for (size_t i = 0; i < count; i++) {
        add_quantiles(&pool, drawn[i], (size_t)ceil(fraction * sizes[i]));
        g_free(drawn[i].scores);
    }
    return pool;
}
