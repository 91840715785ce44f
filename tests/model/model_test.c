#include "core/runtime/model/layout.h"
#include "core/runtime/model/model_file.h"
#include "tests/learn/toy.h"

#include <math.h>
#include <sodium.h>

enum { ROWS = 4, COLUMNS = 6, BANDS = 2, INPUTS = BANDS * ROWS * COLUMNS };

static CfProjection seeded_projection(CfProjectionKind kind, uint32_t seed) {
    CfProjection projection = {.kind = kind, .inputs = INPUTS, .renormalize = true, .sigma = 2};
    projection.mean = toy_matrix(1, INPUTS, seed);
    if (kind == CF_PROJECTION_TENSOR) {
        projection.modes[0] = toy_matrix(1, BANDS, seed + 1);
        projection.modes[1] = toy_matrix(3, ROWS, seed + 2);
        projection.modes[2] = toy_matrix(2, COLUMNS, seed + 3);
    } else if (kind == CF_PROJECTION_KERNEL) {
        projection.basis = toy_matrix(5, INPUTS, seed + 1);
        projection.weights = toy_matrix(6, 5, seed + 2);
    } else {
        projection.weights = toy_matrix(6, INPUTS, seed + 1);
    }
    return projection;
}

static CfModel *seeded_model(CfProjectionKind kind) {
    CfRecipe recipe = {.block_count = 1, .band_count = BANDS, .bands = {"photo", "nir"}};
    recipe.blocks[0] = (CfFeature){.crop = cf_crop_by_eyes(2 * COLUMNS, 2 * ROWS, 4, 3), .cell = 2};
    CfModel *model = cf_model_new("seeded", &recipe);
    for (int m = 0; m < 2; m++) {
        CfProjection projection = seeded_projection(kind, 10 * m);
        cf_model_add_modality(model, m ? "sketch" : "photo", &projection);
    }
    g_autoptr(GError) error = NULL;
    assert_ok(cf_model_seal(model, &error));
    return model;
}

/* One output of a projection, straight from its definition. */
static double plain_output(const CfProjection *projection, const float *z, size_t output) {
    const CfMatrix *modes = projection->modes;
    double sum = 0;
    if (projection->kind == CF_PROJECTION_LINEAR)
        return toy_dot(cf_matrix_row(&projection->weights, output), z, INPUTS);
    for (size_t b = 0; b < projection->basis.rows; b++) {
        double square = 0;
        for (int i = 0; i < INPUTS; i++)
            square += pow(z[i] - cf_matrix_row(&projection->basis, b)[i], 2);
        sum += cf_matrix_row(&projection->weights, output)[b] * exp(-square / 8);
    }
    for (int i = 0; projection->kind == CF_PROJECTION_TENSOR && i < INPUTS; i++)
        sum += z[i] * modes[0].values[i / (ROWS * COLUMNS)] *
               cf_matrix_row(&modes[1], output / 2)[i / COLUMNS % ROWS] *
               cf_matrix_row(&modes[2], output % 2)[i % COLUMNS];
    return sum;
}

START_TEST(projections_follow_their_definitions) {
    g_auto(CfProjection) projection = seeded_projection(_i, 1);
    g_auto(CfMatrix) samples = toy_matrix(3, INPUTS, 7);
    g_auto(CfMatrix) outputs = cf_projection_apply(&projection, &samples);
    ck_assert_uint_eq(outputs.columns, 6);
    for (size_t row = 0; row < samples.rows; row++) {
        float *z = cf_matrix_row(&samples, row);
        for (int i = 0; i < INPUTS; i++)
            z[i] -= projection.mean.values[i];
        cf_normalize(z, INPUTS);
        for (size_t i = 0; i < outputs.columns; i++)
            ck_assert_double_eq_tol(cf_matrix_row(&outputs, row)[i],
                                    plain_output(&projection, z, i), 1e-5);
    }
}
END_TEST

START_TEST(a_saved_model_comes_back_whole) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = seeded_model(_i);
    model->calibration[0][1] = model->calibration[1][0] = (CfCalibration){500, 0.1, 0.05};
    cJSON_AddNumberToObject(model->notes, "people", 9);
    assert_ok(cf_model_save(model, test_scratch_path("m"), &error));
    g_autoptr(CfModel) loaded = cf_model_open(test_scratch_path("m"), NULL, &error);
    assert_ok(loaded);
    g_autoptr(GBytes) before = cf_model_encode(model);
    g_autoptr(GBytes) after = cf_model_encode(loaded);
    ck_assert(g_bytes_equal(before, after));
    ck_assert_double_eq(loaded->calibration[0][1].scale, 0.05);
    ck_assert(cf_model_holds_faces(loaded) == (_i == CF_PROJECTION_KERNEL));

    g_auto(CfMatrix) features = toy_matrix(2, INPUTS, 3);
    g_auto(CfMatrix) expected = cf_model_project(model, 1, &features);
    g_auto(CfMatrix) actual = cf_model_project(loaded, 1, &features);
    assert_matrix_near(&actual, &expected, 1e-7);
    ck_assert_double_eq_tol(toy_dot(actual.values, actual.values, actual.columns), 1, 1e-5);
}
END_TEST

START_TEST(the_id_follows_the_embedding_and_not_the_calibration) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = seeded_model(CF_PROJECTION_LINEAR);
    g_autofree char *first = g_strdup(model->id);
    model->calibration[0][0] = (CfCalibration){500, 0.1, 0.05};
    assert_ok(cf_model_seal(model, &error));
    ck_assert_str_eq(model->id, first);
    model->modalities[1].parts[0].projection.weights.values[5] += 0.001f;
    assert_ok(cf_model_seal(model, &error));
    ck_assert_str_ne(model->id, first);
    model->modalities[1].parts[0].projection.weights.values[5] = NAN;
    assert_refused(cf_model_seal(model, &error), CF_ERROR_NUMERIC, "not finite");
}
END_TEST

START_TEST(a_branch_that_is_not_finite_is_refused) {
    g_autoptr(GError) error = NULL;
    static const float marked[] = {1, 12345, 3};
    g_autoptr(CfModel) model = cf_model_open("built-in", "built-in", &error);
    cf_recipe_branch(&model->recipe, "nir", 2)->weights = g_bytes_new(marked, sizeof marked);
    assert_ok(cf_model_seal(model, &error));
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(cf_model_encode(model));
    memcpy(memmem(file->data, file->len, marked, sizeof marked), &(float){_i ? INFINITY : NAN}, 4);
    crypto_generichash(file->data + file->len - 32, 32, file->data, file->len - 32, NULL, 0);
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, file->len);
    assert_refused(cf_model_decode(bytes, &error), CF_ERROR_BAD_MODEL, "'nir' has weights that");
}
END_TEST

/* Format 2 had no place for them. */
START_TEST(a_file_of_format_2_gets_the_axes_of_its_networks) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = cf_model_open("built-in", "retail-0095,sface", &error);
    g_auto(CfMatrix) axes = model->drift_axes;
    model->drift_axes = (CfMatrix){0};
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(cf_model_encode(model));
    file->data[16] = 2;
    crypto_generichash(file->data + file->len - 32, 32, file->data, file->len - 32, NULL, 0);
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, file->len);
    g_autoptr(CfModel) loaded = cf_model_decode(bytes, &error);
    assert_ok(loaded);
    ck_assert_uint_eq(axes.rows, CF_DRIFT_AXES);
    assert_matrix_near(&loaded->drift_axes, &axes, 1e-7);
}
END_TEST

START_TEST(a_style_direction_keeps_part_of_its_length) {
    float direction[] = {0, 0.6f, 0}, mean[] = {1, 1, 1}, sample[] = {2, 3, 4};
    CfProjection projection = {.inputs = 3, .mean = {1, 3, mean}, .style = {1, 3, direction}};
    g_auto(CfMatrix) found = cf_projection_apply(&projection, &(CfMatrix){1, 3, sample});
    assert_matrix_near(&found, (&(CfMatrix){1, 3, (float[]){1, 2 * 0.64f, 3}}), 1e-6);
}
END_TEST

static void assert_file_refused(const uint8_t *data, size_t size, const char *words) {
    g_autoptr(GError) error = NULL;
    const char *path = test_scratch_path("bad.model");
    remove(path);
    assert_ok(g_file_set_contents_full(path, (const char *)data, size, 0, 0600, &error));
    assert_refused(cf_model_open(path, NULL, &error), CF_ERROR_BAD_MODEL, words);
}

START_TEST(any_damage_is_refused_by_name) {
    g_autoptr(CfModel) model = seeded_model(CF_PROJECTION_TENSOR);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(cf_model_encode(model));
    for (guint at = 0; at < file->len; at += 7) {
        assert_file_refused(file->data, at, "bad.model");
        file->data[at] ^= 0x10;
        assert_file_refused(file->data, file->len, "bad.model");
        file->data[at] ^= 0x10;
    }
    file->data[16] = CF_MODEL_FORMAT + 1;
    assert_file_refused(file->data, file->len, "newer");
}
END_TEST

static const char *const forgeries[][3] = {
    {"\"cell\":2", "\"cell\":0", "'cell'"},
    {"\"inputs\":48", "\"inputs\":47", "does not fit"},
    {"\"offset\":0", "\"offset\":9", "does not fit"},
    {"[6,48]", "[9,48]", "bad '"},
    {"\"linear\"", "\"curved\"", "'projection'"},
    {"\"weight\":1", "\"weight\":2", "'id' is not the hash"},
};

START_TEST(a_header_that_does_not_add_up_is_refused_despite_its_checksum) {
    g_autoptr(CfModel) model = seeded_model(CF_PROJECTION_LINEAR);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(cf_model_encode(model));
    const char *const *forgery = forgeries[_i];
    uint8_t *place = memmem(file->data, file->len, forgery[0], strlen(forgery[0]));
    ck_assert_ptr_nonnull(place);
    for (const char *letter = forgery[1]; *letter; letter++)
        *place++ = *letter;
    crypto_generichash(file->data + file->len - 32, 32, file->data, file->len - 32, NULL, 0);
    assert_file_refused(file->data, file->len, forgery[2]);
}
END_TEST

/* The fixture is never made again: it stands for the files that users keep. */
START_TEST(a_file_of_format_1_opens_and_projects_as_it_did) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    assert_ok(
        g_file_get_contents(test_source_path("tests/model/format-1.base64"), &text, NULL, &error));
    size_t size = 0;
    const uint8_t *data = g_base64_decode_inplace(text, &size);
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(CfModel) model = cf_model_decode(bytes, &error);
    assert_ok(model);
    ck_assert_str_eq(model->id, "155dee31d4e242151dad8a91f6b2c131");
    ck_assert_double_eq(model->calibration[0][1].location, 0.1);
    g_auto(CfMatrix) features = toy_matrix(1, INPUTS, 3);
    const float first_values[] = {0.15262f, -0.26376f, 0.17022f};
    for (int m = 0; m < 3; m++) {
        g_auto(CfMatrix) embedding = cf_model_project(model, m, &features);
        ck_assert_float_eq_tol(embedding.values[0], first_values[m], 1e-4);
    }
}
END_TEST

START_TEST(modalities_are_found_in_any_case_or_listed) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = cf_model_open("basic", NULL, &error);
    assert_ok(model);
    ck_assert_int_eq(cf_model_modality(model, "Sketch", &error), 1);
    assert_refused(cf_model_modality(model, "x-ray", &error) >= 0, CF_ERROR_UNKNOWN_MODALITY,
                   "photo, sketch, nir");
}
END_TEST

START_TEST(missing_weights_never_change_the_model) {
    g_autoptr(GError) error = NULL;
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
    g_autoptr(CfModel) model = cf_model_open(NULL, NULL, &error);
    ck_assert_int_eq(model->recipe.block_count, 4);
    assert_refused(cf_extractor_open(&model->recipe, NULL, &error), CF_ERROR_BAD_MODEL,
                   "0095.xml is not in");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, projections_follow_their_definitions, 0, 3);
    tcase_add_loop_test(tests, a_saved_model_comes_back_whole, 0, 3);
    tcase_add_test(tests, the_id_follows_the_embedding_and_not_the_calibration);
    tcase_add_loop_test(tests, a_branch_that_is_not_finite_is_refused, 0, 2);
    tcase_add_test(tests, a_file_of_format_2_gets_the_axes_of_its_networks);
    tcase_add_test(tests, a_style_direction_keeps_part_of_its_length);
    tcase_add_test(tests, any_damage_is_refused_by_name);
    tcase_add_loop_test(tests, a_header_that_does_not_add_up_is_refused_despite_its_checksum, 0,
                        G_N_ELEMENTS(forgeries));
    tcase_add_test(tests, a_file_of_format_1_opens_and_projects_as_it_did);
    tcase_add_test(tests, modalities_are_found_in_any_case_or_listed);
    tcase_add_test(tests, missing_weights_never_change_the_model);
}
