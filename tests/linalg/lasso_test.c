#include "core/runtime/linalg/lasso.h"
#include "core/runtime/search/sparse.h"
#include "tests/learn/toy.h"

#include <math.h>

/* Unit atoms; `likeness` is added to every entry, as a mean face is to every face. */
static CfMatrix make_atoms(size_t count, size_t length, float likeness, uint32_t seed) {
    CfMatrix atoms = toy_matrix(count, length, seed);
    for (size_t i = 0; i < count * length; i++)
        atoms.values[i] += likeness;
    for (size_t i = 0; i < count; i++)
        cf_normalize(cf_matrix_row(&atoms, i), length);
    return atoms;
}

static float *spread_out(const CfSupport *support, size_t size) {
    float *weights = g_new0(float, size);
    for (size_t i = 0; i < support->count; i++)
        weights[support->atoms[i]] = (float)support->weights[i];
    return weights;
}

/* The seeds cover more atoms than dimensions, near-parallel atoms, and exact copies. */
START_TEST(the_lasso_meets_its_optimality_conditions) {
    size_t self = 0, size = 80, length = _i % 2 ? 6 : 100;
    g_auto(CfMatrix) atoms = make_atoms(size, length, (float)(_i % 3) * 2, _i);
    memcpy(cf_matrix_row(&atoms, 70), cf_matrix_row(&atoms, 10), 10 * length * sizeof(float));
    g_auto(CfMatrix) gram = cf_matrix_gram(&atoms);
    CfLasso lasso = {&gram, gram.values, _i % 5 ? 0.02 : 0.001, _i % 7 == 0, &self};
    CfSupport support;
    cf_lasso_solve(&lasso, &support);
    ck_assert_uint_gt(support.count, 0);
    g_autofree float *weights = spread_out(&support, size);
    ck_assert_float_eq(weights[self], 0);
    for (size_t i = 1; i < size; i++) {
        double slack = gram.values[i] - toy_dot(cf_matrix_row(&gram, i), weights, size);
        ck_assert(weights[i] >= 0 || !lasso.non_negative);
        if (weights[i] != 0)
            ck_assert_double_eq_tol(slack, copysign(lasso.penalty, weights[i]), 1e-5);
        else
            ck_assert_double_le(lasso.non_negative ? slack : fabs(slack), lasso.penalty + 1e-5);
    }
}
END_TEST

START_TEST(simplex_weights_sum_to_one_and_are_optimal) {
    size_t size = 25;
    g_auto(CfMatrix) differences = make_atoms(size, _i % 2 ? 4 : 40, 0.3F, _i);
    g_auto(CfMatrix) square = cf_matrix_gram(&differences);
    CfSupport support;
    cf_simplex_solve(&square, &support);
    g_autofree float *weights = spread_out(&support, size);
    double sum = 0, value = 0, least_slope = INFINITY;
    for (size_t i = 0; i < size; i++) {
        double slope = toy_dot(cf_matrix_row(&square, i), weights, size);
        ck_assert_float_ge(weights[i], 0);
        sum += weights[i];
        value += weights[i] * slope;
        least_slope = fmin(least_slope, slope);
    }
    ck_assert_double_eq_tol(sum, 1, 1e-6);
    ck_assert_double_ge(least_slope, value - 1e-5); /* no corner lies downhill */
}
END_TEST

START_TEST(src_prefers_the_subject_that_explains_the_probe_to_the_nearest_template) {
    float values[] = {1, 0, 0, 0, /**/ 0, 1, 0, 0, /**/ 0.6F, 0.6F, 0.52915F, 0, /**/ 0, 0, 0, 1};
    float probe[] = {0.70711F, 0.70711F, 0, 0}, residuals[4];
    cf_sparse_residuals(probe, &(CfMatrix){4, 4, values}, (int[]){2, 2, 0, 1}, 4, residuals);
    ck_assert_float_lt(residuals[2], 0.2);
    ck_assert_float_gt(residuals[0], 0.8);
    ck_assert_float_eq(residuals[1], 1);
    ck_assert_float_eq(residuals[3], 1);

    cf_sparse_residuals(probe, &(CfMatrix){0, 4, NULL}, NULL, 4, residuals);
    ck_assert_float_eq(residuals[2], 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_lasso_meets_its_optimality_conditions, 0, 30);
    tcase_add_loop_test(tests, simplex_weights_sum_to_one_and_are_optimal, 0, 8);
    tcase_add_test(tests, src_prefers_the_subject_that_explains_the_probe_to_the_nearest_template);
}
