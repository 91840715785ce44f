#include "core/runtime/feature/lbp.h"
#include "tests/learn/toy.h"

enum { WIDTH = 26, HEIGHT = 17, BINS = 59, CELLS = 3 * 2 };
static const CfFeature feature = {
    CF_FEATURE_LBP, {.width = WIDTH, .height = HEIGHT}, .cell = 8, .radius = 2};

static CfMatrix measure(const CfMatrix *crop) {
    ck_assert_uint_eq(cf_lbp_length(&feature), CELLS * BINS);
    CfMatrix cells = cf_matrix_new(CELLS, BINS);
    cf_lbp_histograms(&feature, crop->values, cells.values);
    return cells;
}

START_TEST(each_cell_counts_its_pixels_whatever_the_brightness_and_contrast) {
    g_auto(CfMatrix) crop = toy_matrix(HEIGHT, WIDTH, 1);
    g_auto(CfMatrix) cells = measure(&crop);
    for (size_t i = 0; i < CELLS; i++)
        ck_assert_double_eq_tol(toy_dot(cf_matrix_row(&cells, i), cf_matrix_row(&cells, i), BINS),
                                64, 1e-4);
    for (size_t i = 0; i < crop.rows * crop.columns; i++)
        crop.values[i] = 100 + 32 * crop.values[i];
    g_auto(CfMatrix) brighter = measure(&crop);
    assert_matrix_near(&brighter, &cells, 0);
}
END_TEST

/* A step up at column 12 is seen by the two columns to its left, in the middle cells. */
START_TEST(an_edge_gives_uniform_patterns_and_faint_noise_gives_none) {
    g_auto(CfMatrix) crop = toy_matrix(HEIGHT, WIDTH, 1);
    for (size_t i = 0; i < crop.rows * crop.columns; i++)
        crop.values[i] += i % WIDTH >= 12 ? 200 : 0;
    g_auto(CfMatrix) cells = measure(&crop);
    ck_assert_float_eq(cf_matrix_row(&cells, 0)[0], 8);
    ck_assert_float_eq(cf_matrix_row(&cells, 5)[0], 8);
    float *middle = cf_matrix_row(&cells, 1);
    ck_assert_float_eq_tol(middle[0] * middle[0], 48, 1e-4);
    ck_assert_float_eq(middle[1 + cf_largest_magnitude(middle + 1, BINS - 1)], 4);
    ck_assert_float_eq(middle[BINS - 1], 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_cell_counts_its_pixels_whatever_the_brightness_and_contrast);
    tcase_add_test(tests, an_edge_gives_uniform_patterns_and_faint_noise_gives_none);
}
