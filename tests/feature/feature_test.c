#include "core/runtime/feature/blur.h"
#include "core/runtime/feature/presets.h"
#include "core/runtime/model/recipe.h"
#include "tests/support/test.h"

#include <math.h>

enum { SIDE = 192 };

/* Curved stripes, `scale` times as large, with grey levels offset + gain * (-1 to 1). */
static CfPicture *stripes(int scale, float offset, float gain) {
    CfImage image = cf_image_new(scale * SIDE, scale * SIDE, 1);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            float u = (x + 0.5f) / scale, v = (y + 0.5f) / scale;
            image.pixels[y * image.width + x] =
                lroundf(offset + gain * sinf(u * v / 300 + 3 * sinf(u / 23) + 2 * cosf(v / 11)));
        }
    return cf_picture_from_image(image);
}

static CfRecipe recipe_of(const char *name) {
    g_autoptr(GError) error = NULL;
    CfRecipe recipe = {.block_count = 1};
    assert_ok(cf_feature_named(name, NULL, &recipe.blocks[0], &error));
    return recipe;
}

static CfCapture capture_of(CfPicture *picture) {
    float scale = (float)cf_picture_width(picture) / SIDE;
    return (CfCapture){.pictures = {picture},
                       .has_eyes = true,
                       .eyes = {{76 * scale, 84 * scale}, {116 * scale, 86 * scale}}};
}

static CfMatrix measure(const CfRecipe *recipe, CfCapture capture) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfExtractor) extractor = cf_extractor_open(recipe, NULL, &error);
    assert_ok(extractor);
    g_auto(CfFaceView) view = {0};
    CfMatrix features = cf_matrix_new(1, cf_recipe_length(recipe));
    assert_ok(cf_extractor_locate(extractor, &capture, &view, &error));
    assert_ok(cf_extractor_measure(extractor, "photo", &capture, &view, features.values, &error));
    return features;
}

static float likeness(const char *name, CfPicture *other_picture) {
    CfRecipe recipe = recipe_of(name);
    g_autoptr(CfPicture) plain = stripes(1, 128, 100);
    g_autoptr(CfPicture) other = other_picture;
    g_auto(CfMatrix) first = measure(&recipe, capture_of(plain));
    g_auto(CfMatrix) second = measure(&recipe, capture_of(other));
    return cf_dot(first.values, second.values, first.columns);
}

START_TEST(features_have_unit_length_and_ignore_the_picture_size) {
    ck_assert_float_eq_tol(likeness(cf_feature_names[_i], stripes(1, 128, 100)), 1, 1e-5);
    ck_assert_float_gt(likeness(cf_feature_names[_i], stripes(3, 128, 100)), 0.97);
}
END_TEST

START_TEST(gradients_ignore_light_and_which_side_is_dark) {
    ck_assert_float_gt(likeness("gradient", stripes(1, 60, 30)), 0.995);
    ck_assert_float_gt(likeness("gradient", stripes(1, 128, -100)), 0.95);
    ck_assert_float_lt(likeness("intensity", stripes(1, 128, -100)), 0.7);
}
END_TEST

/* Stored templates were made by these measurements, and a model's id cannot tell if they change. */
START_TEST(features_measure_what_they_always_did) {
    static const float checksums[] = {-0.396f, 0.028f, -0.112f};
    CfRecipe recipe = recipe_of(cf_feature_names[_i]);
    g_autoptr(CfPicture) picture = stripes(1, 128, 100);
    g_auto(CfMatrix) features = measure(&recipe, capture_of(picture));
    double sum = 0;
    for (size_t i = 0; i < features.columns; i++)
        sum += features.values[i] * sin((double)i * i);
    ck_assert_double_eq_tol(sum, checksums[_i], 0.01);
}
END_TEST

START_TEST(bands_are_measured_in_order_at_their_own_size) {
    CfRecipe recipe = recipe_of("gradient");
    recipe.band_count = 2;
    g_strlcpy(recipe.bands[1], "thermal", CF_NAME_SIZE);
    g_autoptr(CfPicture) large = stripes(2, 128, 100);
    g_autoptr(CfPicture) small = stripes(1, 128, 100);
    CfCapture capture = capture_of(large);

    g_autoptr(GError) error = NULL;
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&recipe, NULL, &error);
    assert_refused(cf_extractor_locate(extractor, &capture, &(CfFaceView){0}, &error),
                   CF_ERROR_MISSING_BAND, "'thermal'");
    g_autoptr(CfPicture) wide = cf_picture_from_image(cf_image_new(300, 100, 1));
    capture.pictures[1] = wide;
    assert_refused(cf_extractor_locate(extractor, &capture, &(CfFaceView){0}, &error),
                   CF_ERROR_INVALID, "not registered");

    capture.pictures[1] = small;
    g_auto(CfMatrix) features = measure(&recipe, capture);
    size_t half = features.columns / 2;
    ck_assert_float_gt(cf_dot(features.values, features.values + half, half), 0.99);
}
END_TEST

START_TEST(sharpening_steepens_an_edge_in_its_own_channel_only) {
    g_auto(CfImage) image = cf_image_new(16, 4, 3);
    for (int i = 0; i < 16 * 4 * 3; i++)
        image.pixels[i] = i % 3 == 0 && i / 3 % 16 >= 8 ? 150 : 100;
    cf_sharpen(&image, 1, 1);
    ck_assert(image.pixels[7 * 3] < 90 && image.pixels[8 * 3] > 160);
    ck_assert(image.pixels[0] == 100 && image.pixels[15 * 3] == 150 &&
              image.pixels[8 * 3 + 1] == 100);
}
END_TEST

START_TEST(an_unknown_feature_is_named) {
    g_autoptr(GError) error = NULL;
    assert_refused(cf_feature_named("gabor", NULL, &(CfFeature){0}, &error), CF_ERROR_INVALID,
                   "'gabor'");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, features_have_unit_length_and_ignore_the_picture_size, 0,
                        CF_FEATURE_NETWORK);
    tcase_add_test(tests, gradients_ignore_light_and_which_side_is_dark);
    tcase_add_loop_test(tests, features_measure_what_they_always_did, 0, CF_FEATURE_NETWORK);
    tcase_add_test(tests, bands_are_measured_in_order_at_their_own_size);
    tcase_add_test(tests, sharpening_steepens_an_edge_in_its_own_channel_only);
    tcase_add_test(tests, an_unknown_feature_is_named);
}
