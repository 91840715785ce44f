/* Linear discriminant analysis, with one projection for all modalities: the largest eigenvectors of
 *
 *   S_b v = value (S_w + ridge I) v.
 *
 * With few samples S_w is singular, and without the ridge its null space would decide. */
#include "core/trainer/learn/subspace.h"

#include <math.h>

enum { RIDGE = CF_CENTRE + 1, DIMENSION };

/* The samples less their person's mean, and those means less the mean of all, each weighted so
 * that the scatter of its rows is S_w or S_b. */
static void split_variation(const CfSamples *samples, CfMatrix *within, CfMatrix *between) {
    g_autofree int *sizes = cf_class_sizes(samples);
    g_autofree float *mean = g_new0(float, within->columns);
    *between = cf_class_sums(samples, within);
    for (size_t i = 0; i < within->rows; i++) {
        int person = samples->subjects[i];
        float *row = cf_matrix_row(within, i);
        cf_add_scaled(mean, 1 / (float)within->rows, row, within->columns);
        cf_add_scaled(row, -1 / (float)sizes[person], cf_matrix_row(between, person),
                      within->columns);
    }
    for (size_t c = 0; c < between->rows; c++) {
        cf_add_scaled(cf_matrix_row(between, c), (float)-sizes[c], mean, between->columns);
        cf_scale(cf_matrix_row(between, c), 1 / sqrtf((float)sizes[c]), between->columns);
    }
}

static bool fit(const CfProblem *problem, CfProjection *projections, GError **error) {
    const double *values = problem->settings.values;
    g_auto(CfReduced) reduced = {0};
    if (!cf_reduce(&problem->all.features, 1, SIZE_MAX, &reduced, error))
        return false;
    g_auto(CfMatrix) between = {0};
    split_variation(&problem->all, &reduced.scores, &between);
    cf_matrix_replace(&between, cf_matrix_scatter(&between));
    g_auto(CfMatrix) within = cf_matrix_scatter(&reduced.scores);
    double variance = cf_matrix_mean_diagonal(&within) + cf_matrix_mean_diagonal(&between);
    cf_matrix_add_to_diagonal(&within, (float)(values[RIDGE] * variance));

    size_t count = MIN((size_t)values[DIMENSION], (size_t)problem->all.subject_count - 1);
    g_auto(CfEigen) eigen = {0};
    if (!cf_eigen_solve(&between, &within, CF_LARGEST_FIRST, count, &eigen, error))
        return false;
    projections[0].weights = cf_matrix_product(&eigen.vectors, &reduced.axes.vectors);
    cf_share_projection(problem, projections);
    return true;
}

static const CfParameter parameters[] = {
    CF_CENTRE_PARAMETER(1),
    [RIDGE] = {"ridge", "added to the within-person scatter, in mean variances", 0.1, 1e-6, 1e6,
               CF_CANDIDATES(0.01, 0.03, 0.1, 0.3, 1, 3, 10)},
    [DIMENSION] = {"dimension", "most values in an embedding", 1024, 1, CF_MAX_DIMENSION, true},
};

const CfMethod cf_lda = {.name = "lda",
                         .summary = "linear discriminant analysis, shared by all modalities",
                         CF_PARAMETERS(parameters),
                         .fit = fit};
