#include "core/runtime/image/picture.h"
#include "tests/support/test.h"

#include <math.h>

typedef float Scene(CfPoint point, int channel);

static CfPicture *picture_of(Scene *scene, int width, int height, int channels, bool as_jpeg) {
    CfImage image = cf_image_new(width, height, channels);
    for (int i = 0; i < width * height * channels; i++) {
        int x = i / channels % width, y = i / channels / width;
        image.pixels[i] = lroundf(scene((CfPoint){x + 0.5f, y + 0.5f}, i % channels));
    }
    if (!as_jpeg)
        return cf_picture_from_image(image);
    g_autoptr(GBytes) jpeg = cf_image_encode_jpeg(&image, 98, NULL);
    cf_image_clear(&image);
    return cf_picture_open(jpeg, NULL);
}

static CfImage warped(CfPicture *picture, CfSimilarity map, int side, int channels) {
    g_autoptr(GError) error = NULL;
    CfImage out = cf_image_new(side, side, channels);
    assert_ok(cf_picture_warp(picture, map, &out, &error));
    return out;
}

static float worst_error(const CfImage *image, Scene *scene, CfSimilarity map) {
    float worst = 0;
    for (int i = 0; i < image->width * image->height * image->channels; i++) {
        int x = i / image->channels % image->width, y = i / image->channels / image->width;
        CfPoint point = cf_similarity_apply(map, (CfPoint){x + 0.5f, y + 0.5f});
        worst = fmaxf(worst, fabsf(image->pixels[i] - scene(point, i % image->channels)));
    }
    return worst;
}

static float ramp(CfPoint point, int channel) {
    return channel == 0 ? 2 * point.x : channel == 1 ? 2 * point.y : point.x + point.y;
}

/* A shift by half a pixel anywhere would be a whole level off, beyond rounding. */
START_TEST(any_scale_and_turn_lands_on_the_right_pixels) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(CfPicture) picture = picture_of(ramp, 125, 123, 3, false);
    float step = powf(2, g_rand_double_range(random, -2, 2.5));
    float angle = g_rand_double_range(random, 0, 2 * G_PI);
    CfSimilarity map = cf_similarity_pinned(step * cosf(angle), step * sinf(angle), (CfPoint){5, 5},
                                            (CfPoint){62.3f, 60.8f});
    g_auto(CfImage) out = warped(picture, map, 10, 3);
    ck_assert_float_lt(worst_error(&out, ramp, map), 0.9f);
}
END_TEST

static float speckle(CfPoint point, int channel) {
    return (int)(point.x * 131 + point.y * point.x * 17 + channel * 50) % 256;
}

/* A turn too slight to move any point takes the general path. */
START_TEST(a_straight_warp_equals_a_general_one) {
    static const float steps[] = {0.3f, 1, 1.9f, -1.3f, 5};
    g_autoptr(CfPicture) picture = picture_of(speckle, 125, 123, 3, _i % 2);
    CfSimilarity map =
        cf_similarity_pinned(steps[_i], 0, (CfPoint){50, 50}, (CfPoint){62.3f, 60.8f});
    g_auto(CfImage) straight = warped(picture, map, 100, 3);
    map.b = 1e-20f;
    g_auto(CfImage) general = warped(picture, map, 100, 3);
    ck_assert_mem_eq(straight.pixels, general.pixels, 100 * 100 * 3);
}
END_TEST

static float stripes(CfPoint point, G_GNUC_UNUSED int channel) {
    return (int)point.x % 2 ? 255 : 0;
}

START_TEST(shrinking_does_not_alias) {
    g_autoptr(CfPicture) picture = picture_of(stripes, 400, 400, 1, false);
    g_auto(CfImage) out = warped(picture, (CfSimilarity){2.1f + 1.7f * _i, 0.1f, 20, 20}, 30, 1);
    for (int i = 0; i < 30 * 30; i++)
        ck_assert_int_le(abs(out.pixels[i] - 128), 2);
}
END_TEST

static float ripples(CfPoint point, G_GNUC_UNUSED int channel) {
    return 128 + 100 * sinf(point.x);
}

START_TEST(enlarging_is_better_than_bilinear) {
    g_autoptr(CfPicture) picture = picture_of(ripples, 40, 40, 1, false);
    CfSimilarity map = {0.23f, 0, 5, 5};
    g_auto(CfImage) out = warped(picture, map, 100, 1);
    ck_assert_float_lt(worst_error(&out, ripples, map), 4); /* bilinear is off by 12 */
}
END_TEST

static float waves(CfPoint point, int channel) {
    return 128 + 70 * sinf(point.x / 30) * cosf(point.y / 40) + 30 * sinf(point.x / 90 + channel);
}

/* The coarse warp comes first, so the fine one has to decode again. */
START_TEST(a_large_jpeg_gives_the_same_pixels_at_every_decoded_scale) {
    g_autoptr(CfPicture) picture = picture_of(waves, 3901, 333, 3, true);
    for (int step = 5; step >= 1; step -= 2) {
        CfSimilarity map = {step, 0.2f, 3500, 40};
        g_auto(CfImage) out = warped(picture, map, 50, 3);
        ck_assert_float_lt(worst_error(&out, waves, map), 4);
    }
}
END_TEST

START_TEST(the_border_is_repeated_outwards) {
    g_autoptr(CfPicture) picture = picture_of(ramp, 20, 10, 3, false);
    g_auto(CfImage) far = warped(picture, (CfSimilarity){1, 0, 1e9f, -1e9f}, 1, 3);
    ck_assert_mem_eq(far.pixels, ((uint8_t[]){39, 1, 20}), 3);
    g_auto(CfImage) undefined = warped(picture, (CfSimilarity){NAN, NAN, NAN, INFINITY}, 1, 3);
    ck_assert_int_le(undefined.pixels[0], 39);
}
END_TEST

START_TEST(grey_is_the_same_from_rgb_and_from_jpeg) {
    g_autoptr(CfPicture) picture = picture_of(ramp, 100, 100, 3, _i);
    g_auto(CfImage) out = warped(picture, (CfSimilarity){1, 0, 80, 20}, 1, 1);
    ck_assert_float_eq_tol(out.pixels[0], 0.299f * 161 + 0.587f * 41 + 0.114f * 101, 1.1f);
}
END_TEST

START_TEST(a_fitted_similarity_is_recovered_and_inverted) {
    CfSimilarity map = {1.5f, -0.7f, 30, -4};
    CfPoint from[] = {{0, 0}, {10, 3}, {-4, 8}}, to[3];
    for (int i = 0; i < 3; i++)
        to[i] = cf_similarity_apply(map, from[i]);
    CfSimilarity back = cf_similarity_invert(cf_similarity_fit(from, to, 2));
    ck_assert_float_lt(cf_point_distance(cf_similarity_apply(back, to[2]), from[2]), 1e-4f);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_straight_warp_equals_a_general_one, 0, 5);
    tcase_add_loop_test(tests, any_scale_and_turn_lands_on_the_right_pixels, 0, 30);
    tcase_add_loop_test(tests, shrinking_does_not_alias, 0, 5);
    tcase_add_test(tests, enlarging_is_better_than_bilinear);
    tcase_add_test(tests, a_large_jpeg_gives_the_same_pixels_at_every_decoded_scale);
    tcase_add_test(tests, the_border_is_repeated_outwards);
    tcase_add_loop_test(tests, grey_is_the_same_from_rgb_and_from_jpeg, 0, 2);
    tcase_add_test(tests, a_fitted_similarity_is_recovered_and_inverted);
}
