#include "core/trainer/learn/subspace.h"

/* The square, its copy in double precision, and twice that for LAPACK's work. */
enum { EIGEN_BYTES = 2 * sizeof(float) + 3 * sizeof(double) };

bool cf_reduce(const CfMatrix *features, double energy, size_t limit, CfReduced *reduced,
               GError **error) {
    if (!cf_check_square_fits(MIN(features->rows, features->columns), EIGEN_BYTES, error) ||
        !cf_principal_axes(features, energy, limit, &reduced->axes, error))
        return false;
    reduced->scores = cf_matrix_dots(features, &reduced->axes.vectors);
    return true;
}

void cf_reduced_clear(CfReduced *reduced) {
    cf_eigen_clear(&reduced->axes);
    cf_matrix_clear(&reduced->scores);
}

/* On principal axes the covariances are diagonal. */
static CfMatrix ridged_covariances(const CfReduced pair[2], size_t size, double ridge) {
    CfMatrix square = cf_matrix_new(size, size);
    size_t next = 0;
    for (int m = 0; m < 2; m++) {
        size_t count = pair[m].scores.columns;
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += pair[m].axes.values[i] / (double)count;
        for (size_t i = 0; i < count; i++, next++)
            cf_matrix_row(&square, next)[next] =
                (float)((pair[m].axes.values[i] + ridge * mean) / (double)pair[m].scores.rows);
    }
    return square;
}

static bool solve_pair(const CfProblem *problem, const CfReduced pair[2], CfPairForm *add_form,
                       CfProjection *projections, GError **error) {
    const double *values = problem->settings.values;
    size_t sizes[2] = {pair[0].scores.columns, pair[1].scores.columns}, size = sizes[0] + sizes[1];
    if (!cf_check_square_fits(size, EIGEN_BYTES + sizeof(double), error))
        return false;
    g_auto(CfMatrix) form = cf_matrix_new(size, size);
    add_form(problem, pair, &form);
    g_auto(CfMatrix) metric = ridged_covariances(pair, size, values[CF_PAIR_RIDGE]);
    /* Past the smaller modality's components, a direction would leave that modality out. */
    size_t count = MIN((size_t)values[CF_PAIR_DIMENSION], MIN(sizes[0], sizes[1]));
    g_auto(CfEigen) eigen = {0};
    if (!cf_eigen_solve(&form, &metric, CF_SMALLEST_FIRST, count, &eigen, error))
        return false;
    for (size_t m = 0; m < 2; m++) {
        g_auto(CfMatrix) own = cf_matrix_columns(&eigen.vectors, m * sizes[0], sizes[m]);
        projections[m].weights = cf_matrix_product(&own, &pair[m].axes.vectors);
    }
    return true;
}

bool cf_fit_pair(const CfProblem *problem, CfPairForm *add_form, CfProjection *projections,
                 GError **error) {
    double energy = problem->settings.values[CF_PAIR_ENERGY];
    g_auto(CfReduced) first = {0};
    g_auto(CfReduced) second = {0};
    return cf_reduce(&problem->of[0].features, energy, SIZE_MAX, &first, error) &&
           cf_reduce(&problem->of[1].features, energy, SIZE_MAX, &second, error) &&
           solve_pair(problem, (CfReduced[]){first, second}, add_form, projections, error);
}

void cf_add_matched_products(const CfProblem *problem, const CfReduced pair[2], float factor,
                             CfMatrix *form) {
    g_auto(CfMatrix) first = cf_class_sums(&problem->of[0], &pair[0].scores);
    g_auto(CfMatrix) second = cf_class_sums(&problem->of[1], &pair[1].scores);
    g_auto(CfMatrix) products = cf_matrix_cross(&second, &first);
    cf_matrix_add(form, first.columns, 0, factor, &products);
    cf_matrix_mirror(form);
}

double cf_count_matched(const CfProblem *problem) {
    g_autofree int *sizes = cf_class_sizes(&problem->of[0]);
    double count = 0;
    for (size_t row = 0; row < problem->of[1].features.rows; row++)
        count += sizes[problem->of[1].subjects[row]];
    return count;
}
