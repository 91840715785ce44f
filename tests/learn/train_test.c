#include "core/runtime/model/model_file.h"
#include "core/trainer/learn/held_out.h"
#include "tests/learn/toy.h"

/* Every method that fits projections, so that a new one is tested as soon as it is listed. */
static const char *methods[64];

static int list_methods(void) {
    int count = 0;
    for (const CfMethod *const *method = cf_methods; *method; method++)
        if ((*method)->fit)
            methods[count++] = (*method)->name;
    return count;
}

/* `settings` are separated by spaces. */
static CfModel *train(const char *method, const char *settings, const CfSamples *samples,
                      GError **error) {
    g_auto(GStrv) list = g_strsplit(settings, " ", -1);
    CfRecipe recipe = toy_recipe(1, 2, (int)samples->features.columns / 2);
    CfTrainOptions options = {.method = method, .settings = (const char *const *)list, .seed = 7};
    return cf_train(samples, &recipe, &options, error);
}

static double noted(const CfModel *model, const char *group, const char *name) {
    return cJSON_GetNumberValue(
        cJSON_GetObjectItem(cJSON_GetObjectItem(model->notes, group), name));
}

START_TEST(each_method_recognises_new_people_and_repeats_exactly) {
    g_autoptr(GError) error = NULL;
    int modalities = cf_method_named(methods[_i], NULL)->takes_bands ? 1 : 2;
    g_auto(CfSamples) samples = toy_samples((ToyShape){60, modalities, 2, false, 24, 0.2F});
    g_autoptr(CfModel) model = train(methods[_i], "", &samples, &error);
    assert_ok(model);
    ck_assert_double_gt(noted(model, "held_out", "rank1"), 0.8);
    ck_assert_double_eq(noted(model, "held_out", "people"), modalities == 1 ? 15 : 10);
    ck_assert_double_eq(noted(model, "samples", "kind-0"), 120);

    g_autoptr(CfModel) again = train(methods[_i], "", &samples, &error);
    g_autoptr(GBytes) bytes = cf_model_encode(model);
    g_autoptr(GBytes) bytes_again = cf_model_encode(again);
    ck_assert(g_bytes_equal(bytes, bytes_again));
    g_autoptr(CfModel) read = cf_model_decode(bytes, &error);
    assert_ok(read);
}
END_TEST

START_TEST(every_pair_of_three_modalities_is_calibrated_on_held_out_people) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){40, 3, 1, false, 24, 0.2F});
    g_autoptr(CfModel) model = train("ldsr", "", &samples, &error);
    assert_ok(model);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) /* four folds of ten people */
            ck_assert_double_eq(model->calibration[a][b].pairs, 4 * 10 * 9 / (a == b ? 2.0 : 1));
}
END_TEST

START_TEST(held_out_scores_are_bounded_however_many_strangers_there_are) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){600, 1, 3, false, 8, 0.1F});
    g_autoptr(CfModel) model = train("lda", "", &samples, &error);
    assert_ok(model);
    g_auto(CfHeldOut) held_out = {0};
    cf_held_out_add(&held_out, model, &samples);
    ck_assert_double_eq(held_out.searches, 1024);
    ck_assert_uint_eq(held_out.impostors[0][0]->len, 1024 * 1022 / 2);
}
END_TEST

START_TEST(cross_validation_passes_over_poor_and_impossible_settings) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){40, 2, 1, false, 32, 1});
    g_autoptr(CfModel) model = train("ldsr", "xi=0,1e-6,0.01 eta=100,0", &samples, &error);
    assert_ok(model);
    ck_assert_double_eq(noted(model, "settings", "xi"), 0.01);
    ck_assert_double_eq(noted(model, "settings", "eta"), 0);
    ck_assert_int_eq(cJSON_GetArraySize(cJSON_GetObjectItem(model->notes, "tuned")), 2);
    assert_refused(train("ldsr", "eta=100,200", &samples, &error), CF_ERROR_NUMERIC, "indefinite");
}
END_TEST

START_TEST(two_people_train_but_cannot_be_validated) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){2, 2, 1, false, 8, 0.1F});
    g_autoptr(CfModel) model = train(methods[_i], "", &samples, &error);
    assert_ok(model);
    ck_assert_double_eq(model->calibration[0][1].pairs, 0);
    assert_refused(train(methods[_i], "centre=0,1", &samples, &error), CF_ERROR_INVALID,
                   "at least 4 people");
}
END_TEST

START_TEST(the_usual_eta_is_safe_with_many_pictures_of_each_person) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){5, 2, 50, false, 8, 0.1F});
    g_autoptr(CfModel) model = train("ldsr", "", &samples, &error);
    assert_ok(model);
    assert_refused(train("ldsr", "eta=0.0001", &samples, &error), CF_ERROR_NUMERIC,
                   "indefinite and has no minimum; keep eta below 4e-05");
}
END_TEST

START_TEST(unusable_samples_are_refused_by_cause) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) lone = toy_samples((ToyShape){1, 2, 3, false, 8, 0.1F});
    assert_refused(train("ldsr", "", &lone, &error), CF_ERROR_INVALID, "only one person");
    g_auto(CfSamples) three = toy_samples((ToyShape){5, 3, 1, false, 8, 0.1F});
    assert_refused(train("cca", "", &three, &error), CF_ERROR_INVALID, "exactly two modalities");
    g_auto(CfSamples) flat = toy_samples((ToyShape){40, 2, 1, false, 20, 0});
    assert_refused(train("ldsr", "xi=0", &flat, &error), CF_ERROR_NUMERIC, "singular; raise xi");

    for (size_t row = 0; row < flat.features.rows; row++)
        flat.modalities[row] = flat.subjects[row] % 2;
    assert_refused(train("kdsr", "", &flat, &error), CF_ERROR_INVALID, "same subject name");
    memset(flat.modalities, 0, flat.features.rows * sizeof(int));
    assert_refused(train("npe", "", &flat, &error), CF_ERROR_INVALID,
                   "'kind-1' needs at least two");
}
END_TEST

START_TEST(identical_samples_are_refused) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){6, 2, 1, false, 8, 0});
    for (size_t i = 8; i < samples.features.rows * 8; i++)
        samples.features.values[i] = samples.features.values[i % 8];
    assert_refused(train(methods[_i], "", &samples, &error), CF_ERROR_NUMERIC, "singular");
}
END_TEST

START_TEST(too_many_samples_for_a_square_matrix_are_refused_at_once) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){10, 1, 100000, false, 2, 0.1F});
    assert_refused(train("kdsr", "", &samples, &error), CF_ERROR_TOO_LARGE, "1000000 x 1000000");
    assert_refused(train("rtpp", "", &samples, &error), CF_ERROR_TOO_LARGE, "too many samples");
}
END_TEST

START_TEST(many_people_do_not_lengthen_a_linear_embedding) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = toy_samples((ToyShape){20000, 2, 1, false, 8, 0.1F});
    g_autoptr(CfModel) model = train("ldsr", "", &samples, &error);
    assert_ok(model);
    ck_assert_uint_le(model->dimension, 16);
    assert_refused(train("kdsr", "", &samples, &error), CF_ERROR_TOO_LARGE, "too many people");
    g_auto(CfSamples) fewer = toy_samples((ToyShape){16000, 2, 1, false, 8, 0.1F});
    assert_refused(train("kdsr", "", &fewer, &error), CF_ERROR_TOO_LARGE, " GB");
}
END_TEST

START_TEST(mistaken_options_are_named_before_any_picture_is_read) {
    static const char *const mistakes[][4] = {
        {"dsr", NULL, NULL, "the methods are"},
        {"ldsr", "sift", NULL, "unknown feature"},
        {"rtpp", "lbp", NULL, "must be intensity"},
        {"ldsr", NULL, "sigma=1", "it has centre, xi, lambda, eta"},
        {"ldsr", NULL, "xi", "NAME=VALUE"},
        {"ldsr", NULL, "xi=", "1 to 16 values"},
        {"ldsr", NULL, "xi=-1", "from 0 to"},
        {"ldsr", NULL, "xi=nan", "not 'nan'"},
        {"ldsr", NULL, "xi=1x", "not '1x'"},
        {"ldsr", NULL, "eta=cv", "list the values"},
        {"npe", NULL, "neighbours=2.5", "whole number"},
    };
    g_autoptr(GError) error = NULL;
    CfRecipe recipe;
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        CfTrainOptions options = {.method = mistakes[i][0],
                                  .features = mistakes[i][1],
                                  .settings = (const char *[]){mistakes[i][2], NULL}};
        assert_refused(cf_train_recipe(&options, NULL, 0, &recipe, &error), CF_ERROR_INVALID,
                       mistakes[i][3]);
    }
}
END_TEST

START_TEST(bands_imply_rtpp_at_the_size_of_its_paper) {
    g_autoptr(GError) error = NULL;
    const char *bands[] = {"photo", "nir"};
    CfRecipe recipe;
    assert_ok(cf_train_recipe(&(CfTrainOptions){0}, bands, 2, &recipe, &error));
    ck_assert_uint_eq(cf_recipe_length(&recipe), 28 * 24 * 2);
    assert_refused(cf_train_recipe(&(CfTrainOptions){.method = "LDSR"}, bands, 2, &recipe, &error),
                   CF_ERROR_INVALID, "use rtpp");
}
END_TEST

void add_tests(TCase *tests) {
    int count = list_methods();
    tcase_add_loop_test(tests, each_method_recognises_new_people_and_repeats_exactly, 0, count);
    tcase_add_test(tests, every_pair_of_three_modalities_is_calibrated_on_held_out_people);
    tcase_add_test(tests, held_out_scores_are_bounded_however_many_strangers_there_are);
    tcase_add_test(tests, cross_validation_passes_over_poor_and_impossible_settings);
    tcase_add_loop_test(tests, two_people_train_but_cannot_be_validated, 0, count);
    tcase_add_test(tests, the_usual_eta_is_safe_with_many_pictures_of_each_person);
    tcase_add_test(tests, unusable_samples_are_refused_by_cause);
    tcase_add_loop_test(tests, identical_samples_are_refused, 0, count);
    tcase_add_test(tests, too_many_samples_for_a_square_matrix_are_refused_at_once);
    tcase_add_test(tests, many_people_do_not_lengthen_a_linear_embedding);
    tcase_add_test(tests, mistaken_options_are_named_before_any_picture_is_read);
    tcase_add_test(tests, bands_imply_rtpp_at_the_size_of_its_paper);
}
