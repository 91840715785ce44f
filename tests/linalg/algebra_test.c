#include "tests/learn/toy.h"

static CfMatrix transposed(const CfMatrix *matrix) {
    CfMatrix turned = cf_matrix_new(matrix->columns, matrix->rows);
    for (size_t i = 0; i < matrix->rows; i++)
        for (size_t j = 0; j < matrix->columns; j++)
            cf_matrix_row(&turned, j)[i] = cf_matrix_row(matrix, i)[j];
    return turned;
}

START_TEST(every_product_agrees_with_plain_sums) {
    g_auto(CfMatrix) a = toy_matrix(19, 7, 1);
    g_auto(CfMatrix) turned = transposed(&a);
    g_auto(CfMatrix) expected = cf_matrix_new(19, 19);
    for (size_t i = 0; i < 19; i++)
        for (size_t j = 0; j < 19; j++)
            cf_matrix_row(&expected, i)[j] =
                (float)toy_dot(cf_matrix_row(&a, i), cf_matrix_row(&a, j), 7);
    CfMatrix products[] = {cf_matrix_product(&a, &turned), cf_matrix_dots(&a, &a),
                           cf_matrix_cross(&turned, &turned), cf_matrix_gram(&a),
                           cf_matrix_scatter(&turned)};
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        assert_matrix_near(&products[i], &expected, 1e-5);
        cf_matrix_clear(&products[i]);
    }
}
END_TEST

static CfMatrix random_scatter(size_t rank, size_t size, uint32_t seed) {
    g_auto(CfMatrix) samples = toy_matrix(rank, size, seed);
    return cf_matrix_scatter(&samples);
}

START_TEST(only_a_positive_definite_matrix_is_inverted) {
    g_autoptr(GError) error = NULL;
    g_auto(CfMatrix) square = random_scatter(60, 21, 1);
    g_auto(CfMatrix) inverse = cf_matrix_copy(&square);
    assert_ok(cf_symmetric_invert(&inverse, &error));
    g_auto(CfMatrix) product = cf_matrix_product(&square, &inverse);
    g_auto(CfMatrix) identity = cf_matrix_identity(21);
    assert_matrix_near(&product, &identity, 1e-5);

    g_auto(CfMatrix) singular = random_scatter(10, 21, 1);
    assert_refused(cf_symmetric_invert(&singular, &error), CF_ERROR_NUMERIC, "singular");
    identity.values[0] = -1;
    assert_refused(cf_symmetric_invert(&identity, &error), CF_ERROR_NUMERIC, "singular");
}
END_TEST

START_TEST(a_root_has_the_rank_and_the_scatter) {
    g_auto(CfMatrix) square = random_scatter(5, 12, 1);
    g_auto(CfMatrix) root = cf_symmetric_root(&square);
    ck_assert_uint_eq(root.rows, 5);
    g_auto(CfMatrix) again = cf_matrix_scatter(&root);
    assert_matrix_near(&again, &square, 1e-5);
}
END_TEST

START_TEST(eigenvectors_solve_the_problem_and_meet_the_constraint) {
    g_autoptr(GError) error = NULL;
    g_auto(CfMatrix) left = random_scatter(30, 9, 1);
    g_auto(CfMatrix) right = random_scatter(30, 9, 2);
    g_auto(CfEigen) eigen = {0};
    assert_ok(cf_eigen_solve(&left, &right, CF_SMALLEST_FIRST, 4, &eigen, &error));
    assert_smallest_eigenvectors(&eigen.vectors, &left, &right, 1e-5);
    ck_assert(eigen.values[0] < eigen.values[3]);
    g_auto(CfMatrix) weighed = cf_matrix_product(&eigen.vectors, &right);
    g_auto(CfMatrix) constraint = cf_matrix_dots(&weighed, &eigen.vectors);
    g_auto(CfMatrix) identity = cf_matrix_identity(4);
    assert_matrix_near(&constraint, &identity, 1e-5);

    g_auto(CfMatrix) zero = cf_matrix_new(9, 9);
    assert_refused(cf_eigen_solve(&left, &zero, CF_LARGEST_FIRST, 4, &eigen, &error),
                   CF_ERROR_NUMERIC, "singular");
}
END_TEST

START_TEST(principal_axes_find_a_planted_subspace) {
    g_autoptr(GError) error = NULL;
    g_auto(CfMatrix) basis = toy_matrix(3, 20, 1);
    g_auto(CfMatrix) mixture = toy_matrix(_i ? 50 : 10, 3, 2); /* more, then fewer, than columns */
    g_auto(CfMatrix) samples = cf_matrix_product(&mixture, &basis);
    g_auto(CfEigen) axes = {0};
    assert_ok(cf_principal_axes(&samples, 1, SIZE_MAX, &axes, &error));
    ck_assert_uint_eq(axes.vectors.rows, 3);
    g_auto(CfMatrix) scores = cf_matrix_dots(&samples, &axes.vectors);
    g_auto(CfMatrix) rebuilt = cf_matrix_product(&scores, &axes.vectors);
    assert_matrix_near(&rebuilt, &samples, 1e-5);

    double first_share = axes.values[0] / (axes.values[0] + axes.values[1] + axes.values[2]);
    g_auto(CfEigen) fewer = {0};
    assert_ok(cf_principal_axes(&samples, first_share + 0.01, SIZE_MAX, &fewer, &error));
    ck_assert_uint_eq(fewer.vectors.rows, 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_product_agrees_with_plain_sums);
    tcase_add_test(tests, only_a_positive_definite_matrix_is_inverted);
    tcase_add_test(tests, a_root_has_the_rank_and_the_scatter);
    tcase_add_test(tests, eigenvectors_solve_the_problem_and_meet_the_constraint);
    tcase_add_loop_test(tests, principal_axes_find_a_planted_subspace, 0, 2);
}
