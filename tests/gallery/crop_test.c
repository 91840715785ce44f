#include "core/runtime/model/layout.h"
#include "core/trainer/synthetic/synthetic.h"
#include "server/gallery/crop.h"
#include "tests/gallery/fixture.h"

#include <math.h>

/* A drawn face, enlarged and turned about the middle of a square picture. */
static CfPicture *turned_face(CfSyntheticModality modality, float scale, float degrees,
                              CfPoint eyes[2]) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) upright =
        cf_picture_from_image(cf_synthetic_draw((CfSyntheticShot){.modality = modality}, eyes));
    int side = (int)(CF_SYNTHETIC_HEIGHT * scale);
    float angle = degrees * (float)G_PI / 180;
    CfSimilarity map = {cosf(angle) / scale, sinf(angle) / scale, 0, 0};
    CfPoint middle = cf_similarity_apply(map, (CfPoint){(float)side / 2, (float)side / 2});
    map.dx = CF_SYNTHETIC_WIDTH / 2.0f - middle.x;
    map.dy = CF_SYNTHETIC_HEIGHT / 2.0f - middle.y;
    CfImage image = cf_image_new(side, side, 3);
    assert_ok(cf_picture_warp(upright, map, &image, &error));
    for (int i = 0; i < 2; i++)
        eyes[i] = cf_similarity_apply(cf_similarity_invert(map), eyes[i]);
    return cf_picture_from_image(image);
}

static GBytes *assert_crop_embeds_alike(const CfModel *model, const CfCapture *capture) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, NULL, &error);
    g_auto(CfMatrix) both = cf_matrix_new(2, model->dimension);
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_extractor_locate(extractor, capture, &view, &error));
    assert_ok(cf_model_embed(model, extractor, 0, capture, &view, both.values, &error));
    GBytes *crop = crop_make(&model->recipe, capture, &view, &error);
    assert_ok(crop && crop_embed(crop, model, extractor, 0, cf_matrix_row(&both, 1), &error));
    ck_assert_float_gt(cf_dot(both.values, cf_matrix_row(&both, 1), model->dimension), 0.9999f);
    ck_assert_uint_lt(g_bytes_get_size(crop), 60000);
    return crop;
}

START_TEST(a_face_of_any_size_and_turn_embeds_alike) {
    const float scales[] = {0.5f, 1, 4}, turns[] = {0, 20, 90, 180, -100};
    g_autoptr(CfModel) model = plain_model(SECOND_SIDE);
    for (size_t i = 0; i < G_N_ELEMENTS(scales) * G_N_ELEMENTS(turns); i++) {
        CfCapture capture = {.has_eyes = true};
        g_autoptr(CfPicture) picture = capture.pictures[0] =
            turned_face(CF_SYNTHETIC_PHOTO, scales[i % G_N_ELEMENTS(scales)],
                        turns[i / G_N_ELEMENTS(scales)], capture.eyes);
        g_bytes_unref(assert_crop_embeds_alike(model, &capture));
    }
}
END_TEST

START_TEST(each_band_is_kept_under_its_name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) plain = plain_model(FIRST_SIDE);
    CfRecipe recipe = plain->recipe;
    recipe.band_count = 2;
    g_strlcpy(recipe.bands[0], "photo", CF_NAME_SIZE);
    g_strlcpy(recipe.bands[1], "nir", CF_NAME_SIZE);
    g_autoptr(CfModel) model = cf_model_new("bands", &recipe);
    cf_model_add_modality(model, "photo+nir", &(CfProjection){.inputs = 2 * DIMENSION});
    assert_ok(cf_model_seal(model, &error));
    CfCapture capture = {.has_eyes = true};
    g_autoptr(CfPicture) nir = capture.pictures[1] =
        turned_face(CF_SYNTHETIC_NIR, 1, 0, capture.eyes);
    g_autoptr(CfPicture) photo = capture.pictures[0] =
        turned_face(CF_SYNTHETIC_PHOTO, 2, 0, capture.eyes);
    g_autoptr(GBytes) crop = assert_crop_embeds_alike(model, &capture);
    g_autoptr(GBytes) first = crop_picture(crop, NULL, NULL, &error);
    g_autoptr(GBytes) second = crop_picture(crop, "NIR", NULL, &error);
    assert_ok(first && second && !g_bytes_equal(first, second));
    assert_refused(crop_picture(crop, "thermal", NULL, &error), CF_ERROR_MISSING_BAND, "thermal");
}
END_TEST

START_TEST(a_spoiled_crop_gives_an_error_or_an_embedding) {
    g_autoptr(CfModel) model = plain_model(FIRST_SIDE);
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, NULL, NULL);
    g_autoptr(GBytes) crop = NULL;
    g_autofree float *embedding = embed_drawn(&(Engine){model, extractor}, 1, &crop);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int size = (int)g_bytes_get_size(crop), refusals = 0;
    for (int i = 0; i < 300; i++) {
        uint8_t *bytes = g_memdup2(g_bytes_get_data(crop, NULL), size);
        /* The points are at the start, and the offsets at the end. */
        bytes[(size + g_rand_int_range(random, -12, 96)) % size] = (uint8_t)g_rand_int(random);
        g_autoptr(GBytes) spoiled =
            g_bytes_new_take(bytes, i % 5 ? size : g_rand_int_range(random, 0, size));
        g_autoptr(GError) error = NULL;
        bool embedded = crop_embed(spoiled, model, extractor, 0, embedding, &error);
        ck_assert(embedded == !error);
        refusals += !embedded;
    }
    ck_assert_int_gt(refusals, 60);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_face_of_any_size_and_turn_embeds_alike);
    tcase_add_test(tests, each_band_is_kept_under_its_name);
    tcase_add_test(tests, a_spoiled_crop_gives_an_error_or_an_embedding);
}
