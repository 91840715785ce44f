#include "core/runtime/feature/presets.h"
#include "core/trainer/data/features.h"
#include "core/trainer/data/source.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/support/test.h"

static CfDataset *drawn_set(const char *source) {
    g_autoptr(GError) error = NULL;
    assert_ok(cf_synthetic_write(test_scratch_path("."), (CfSyntheticSet){1, 4, 2}, NULL, &error));
    CfDataset *dataset = cf_dataset_new((CfBands){0});
    CfManifest *manifest = cf_manifest_open(test_scratch_path(source), NULL, &error);
    assert_ok(manifest && cf_dataset_add(dataset, manifest, 0, &error));
    return dataset;
}

static CfFeatures features_called(const char *name) {
    CfFeatures features = {.recipe.block_count = 1};
    ck_assert(cf_feature_named(name, NULL, &features.recipe.blocks[0], NULL));
    return features;
}

START_TEST(recipes_measured_together_equal_those_measured_alone) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfDataset) dataset = drawn_set("train.csv");
    CfFeatures both[] = {features_called("intensity"), features_called("gradient")};
    g_auto(CfFeatures) alone = features_called("gradient");
    assert_ok(cf_features_measure(dataset, both, 2, NULL, NULL, &error));
    assert_ok(cf_features_measure(dataset, &alone, 1, NULL, NULL, &error));
    size_t length = alone.rows.columns;
    for (size_t i = 0; i < dataset->items->len; i++)
        ck_assert_float_eq_tol(
            cf_dot(cf_matrix_row(&alone.rows, i), cf_matrix_row(&both[1].rows, i), length), 1,
            1e-4);
    cf_features_clear(&both[0]);
    cf_features_clear(&both[1]);
}
END_TEST

START_TEST(a_broken_picture_is_counted_and_left_out) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfDataset) dataset = drawn_set("train.csv");
    assert_ok(g_file_set_contents(cf_dataset_item(dataset, 1)->entry->path, "text", -1, &error));
    g_auto(CfFeatures) features = features_called("intensity");
    assert_ok(cf_features_measure(dataset, &features, 1, NULL, NULL, &error));
    for (size_t i = 0; i < features.rows.rows; i++)
        ck_assert(i == 1 || !features.refusals[i]);
    ck_assert(features.refusals[1]);
    ck_assert_int_eq(features.refusals[1]->code, CF_ERROR_BAD_PICTURE);
    float third = cf_matrix_row(&features.rows, 2)[500];
    g_auto(CfSamples) samples = cf_features_take_samples(&features, dataset);
    ck_assert_uint_eq(samples.features.rows, 11);
    ck_assert_float_eq(cf_matrix_row(&samples.features, 1)[500], third);
    ck_assert_str_eq(samples.modality_names[samples.modalities[1]], "nir");
}
END_TEST

START_TEST(pictures_without_eyes_need_a_detector) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfDataset) dataset = drawn_set(".");
    g_auto(CfFeatures) features = features_called("intensity");
    ck_assert(!cf_features_measure(dataset, &features, 1, NULL, NULL, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "1.jpg has no eye points"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, recipes_measured_together_equal_those_measured_alone);
    tcase_add_test(tests, a_broken_picture_is_counted_and_left_out);
    tcase_add_test(tests, pictures_without_eyes_need_a_detector);
}
