/* The view of a face on given eyes: night and day, the light, and the shape of the pixels. */
#include "core/runtime/face/finder.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/support/test.h"

#include <math.h>

typedef struct {
    CfImage image; /* RGB */
    CfPoint eyes[2];
} Shot;

static uint8_t *pixel_at(const CfImage *image, int x, int y) {
    return image->pixels + (size_t)image->channels * (y * image->width + x);
}

/* The portrait in the middle of a grey wall, `times` as wide and high. */
static Shot shot_of(int person, CfSyntheticModality modality, int times) {
    Shot shot;
    g_auto(CfImage) own =
        cf_synthetic_draw((CfSyntheticShot){.person = person, .modality = modality}, shot.eyes);
    shot.image = cf_image_new(times * own.width, times * own.height, 3);
    memset(shot.image.pixels, 150, (size_t)3 * shot.image.width * shot.image.height);
    int left = (times - 1) * own.width / 2, top = (times - 1) * own.height / 2;
    for (int i = 0; i < 3 * own.width * own.height; i++) {
        int x = i / 3 % own.width, y = i / 3 / own.width;
        pixel_at(&shot.image, left + x, top + y)[i % 3] = pixel_at(&own, x, y)[i % own.channels];
    }
    for (int i = 0; i < 2; i++)
        shot.eyes[i] = (CfPoint){shot.eyes[i].x + left, shot.eyes[i].y + top};
    return shot;
}

static void light(Shot *shot, const float gains[3], float veil) {
    for (int i = 0; i < 3 * shot->image.width * shot->image.height; i++)
        shot->image.pixels[i] =
            lrintf(fminf(shot->image.pixels[i] * gains[i % 3] + (i % 3 == 1 ? 0 : veil), 255));
}

static void paint(Shot *shot, int left, int top, int width, int height, const uint8_t rgb[3]) {
    for (int i = 0; i < width * height; i++)
        memcpy(pixel_at(&shot->image, left + i % width, top + i / width), rgb, 3);
}

/* Through a JPEG. It takes the shot over. */
static CfFaceView view_of(Shot shot) {
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) image = shot.image;
    g_autoptr(GBytes) jpeg = cf_image_encode_jpeg(&image, 88, NULL);
    g_autoptr(CfPicture) picture = cf_picture_open(jpeg, NULL);
    CfFaceView view = {0};
    assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, shot.eyes, &view, &error));
    return view;
}

static bool is_night(Shot shot) {
    g_auto(CfFaceView) view = view_of(shot);
    return view.is_night;
}

START_TEST(no_cast_level_or_overlay_turns_night_into_day_or_day_into_night) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    float gains[3], level = (float[]){1, 0.5f, 0.2f}[_i % 3];
    for (int c = 0; c < 3; c++)
        gains[c] = level * (float)g_rand_double_range(random, 0.6, 1);
    for (int by_night = 0; by_night < 2; by_night++) {
        Shot shot = shot_of(_i, by_night ? CF_SYNTHETIC_NIR : CF_SYNTHETIC_PHOTO, 1 + _i % 2);
        light(&shot, gains, 0);
        int width = shot.image.width, height = shot.image.height;
        if (g_rand_boolean(random)) {
            paint(&shot, 0, 0, width, height / 12, (uint8_t[]){200, 30, 30});
            paint(&shot, width / 5, height / 5, 2, height / 2, (uint8_t[]){0, 90, 255});
        }
        ck_assert_int_eq(is_night(shot), by_night);
    }
}
END_TEST

START_TEST(a_coloured_veil_is_no_colour) {
    Shot shot = shot_of(1, CF_SYNTHETIC_NIR, 1);
    light(&shot, (float[]){0.8f, 0.8f, 0.8f}, 20);
    ck_assert(is_night(shot));
}
END_TEST

START_TEST(a_grey_print_in_a_coloured_scene_is_seen_by_day) {
    Shot shot = shot_of(1, CF_SYNTHETIC_NIR, 3);
    paint(&shot, 0, 0, shot.image.width / 4, shot.image.height, (uint8_t[]){120, 150, 110});
    ck_assert(!is_night(shot));
}
END_TEST

static CfImage lit_window(const CfFaceView *view) {
    CfImage window = {0};
    ck_assert(cf_face_view_window(view, 200, 200, &window, NULL));
    cf_tone_balance(&window, view->white);
    return window;
}

static Shot turned(Shot shot) {
    g_auto(CfImage) before = shot.image, transposed = cf_image_transposed(&before);
    shot.image = cf_image_mirrored(&transposed);
    for (int i = 0; i < 2; i++)
        shot.eyes[i] = (CfPoint){before.height - shot.eyes[i].y, shot.eyes[i].x};
    return shot;
}

static double mean_difference(const CfImage *a, const CfImage *b) {
    ck_assert(a->width == b->width && a->height == b->height);
    double sum = 0, count = a->width * a->height * a->channels;
    for (int i = 0; i < count; i++)
        sum += abs(a->pixels[i] - b->pixels[i]);
    return sum / count;
}

/* A lamp in the view is white whatever it does to the rest. */
START_TEST(the_window_is_the_same_under_any_lamp_and_any_way_up) {
    Shot white = shot_of(2, CF_SYNTHETIC_PHOTO, 2), warm = shot_of(2, CF_SYNTHETIC_PHOTO, 2);
    light(&warm, (float[]){0.5f, 0.42f, 0.3f}, 0);
    paint(&warm, 0, 0, warm.image.width, 100, (uint8_t[]){255, 255, 255});
    for (int quarter = 0; quarter < _i; quarter++)
        warm = turned(warm);
    g_auto(CfFaceView) first = view_of(white), second = view_of(warm);
    g_auto(CfImage) expected = lit_window(&first), found = lit_window(&second);
    ck_assert_double_lt(mean_difference(&expected, &found), 6);
}
END_TEST

/* JFIF's unit and densities. With no unit they are the pixel's own shape. */
static const struct {
    uint8_t unit, x, y;
    float widening;
} SHAPES[] = {{0, 2, 1, 2},     {1, 100, 200, 2}, {1, 200, 100, 0.5f},
              {1, 200, 199, 1}, {1, 200, 1, 1},   {1, 0, 0, 1}};

START_TEST(stated_pixels_become_square_and_replies_keep_the_files) {
    g_autoptr(GError) error = NULL;
    Shot shot = shot_of(3, CF_SYNTHETIC_PHOTO, 1);
    g_auto(CfImage) image = shot.image;
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(cf_image_encode_jpeg(&image, 90, NULL));
    memcpy(file->data + 13, (uint8_t[]){SHAPES[_i].unit, 0, SHAPES[_i].x, 0, SHAPES[_i].y}, 5);
    g_autoptr(GBytes) jpeg = g_bytes_new(file->data, file->len);
    g_autoptr(CfPicture) picture = cf_picture_open(jpeg, NULL);
    g_auto(CfFaceView) view = {0}, earlier = {0};
    assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, shot.eyes, &view, &error) &&
              cf_face_from_eyes(picture, 0, shot.eyes, &earlier, &error));
    CfPoint scale = {fmaxf(SHAPES[_i].widening, 1), fmaxf(1 / SHAPES[_i].widening, 1)};
    ck_assert_int_eq(cf_picture_width(view.frame), image.width * scale.x);
    ck_assert_int_eq(cf_picture_height(view.frame), image.height * scale.y);
    ck_assert_float_eq_tol(view.face.points[0].x, shot.eyes[0].x * scale.x, 0.01f);
    ck_assert_float_lt(cf_point_distance(cf_face_view_found(&view).points[1], shot.eyes[1]), 0.01f);
    ck_assert(cf_picture_width(picture) == image.width &&
              cf_picture_width(earlier.frame) == image.width);
    g_auto(CfImage) corner = cf_image_new(1, 1, 3);
    assert_ok(cf_picture_warp(view.frame, (CfSimilarity){1, 0, 100 * scale.x, 140 * scale.y},
                              &corner, &error));
    ck_assert_int_lt(abs(corner.pixels[1] - pixel_at(&image, 100, 140)[1]), 10);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, no_cast_level_or_overlay_turns_night_into_day_or_day_into_night, 0,
                        18);
    tcase_add_test(tests, a_coloured_veil_is_no_colour);
    tcase_add_test(tests, a_grey_print_in_a_coloured_scene_is_seen_by_day);
    tcase_add_loop_test(tests, the_window_is_the_same_under_any_lamp_and_any_way_up, 0, 4);
    tcase_add_loop_test(tests, stated_pixels_become_square_and_replies_keep_the_files, 0,
                        G_N_ELEMENTS(SHAPES));
}
