/* Restoration, on a drawing with given eyes: each spoilt copy must come back close to the clean. */
#include "core/runtime/face/face.h"
#include "core/runtime/face/finder.h"
#include "core/runtime/image/homography.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/support/test.h"

#include <math.h>

enum { CROP = 64, DESK_SIDE = 520 };

typedef struct {
    CfImage image; /* grey */
    CfPoint eyes[2];
} Drawing;

static Drawing clean_drawing(void) {
    Drawing drawing;
    g_auto(CfImage) image =
        cf_synthetic_draw((CfSyntheticShot){.modality = CF_SYNTHETIC_SKETCH}, drawing.eyes);
    drawing.image = cf_image_grey(&image);
    return drawing;
}

/* The face's crop as a feature would take it, restored or not. Takes the drawing over. */
static CfImage crop_of(Drawing drawing, bool restored) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = cf_picture_from_image(drawing.image);
    g_auto(CfFaceView) view = {0};
    if (restored) {
        assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, drawing.eyes, &view, &error));
        for (int i = 0; i < 2; i++)
            ck_assert_float_lt(cf_point_distance(view.face.points[i], drawing.eyes[i]), 0.01f);
    }
    CfImage crop = cf_image_new(CROP, CROP, 1);
    CfSimilarity map = cf_similarity_fit((CfPoint[]){{19, 22}, {45, 22}}, drawing.eyes, 2);
    assert_ok(cf_picture_warp(restored ? view.picture : picture, map, &crop, &error));
    return crop;
}

/* 1 less the correlation, after a gain and offset; plus any great loss of brightness. */
static double unlikeness(const CfImage *a, const CfImage *b) {
    double n = CROP * CROP, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (int i = 0; i < CROP * CROP; i++) {
        x += a->pixels[i];
        y += b->pixels[i];
        xx += a->pixels[i] * a->pixels[i];
        yy += b->pixels[i] * b->pixels[i];
        xy += a->pixels[i] * b->pixels[i];
    }
    double correlation = (n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y));
    return 1 - correlation + fmax(0.5 - y / x, 0);
}

static void rule(Drawing *drawing, float degrees, bool squared) {
    float across = cosf(degrees * G_PI / 180), down = sinf(degrees * G_PI / 180);
    CfImage *image = &drawing->image;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            float distance = fabsf(remainderf(y * across + x * down, 11));
            if (squared)
                distance = fminf(distance, fabsf(remainderf(x * across - y * down, 11)));
            image->pixels[y * image->width + x] *= 1 - 0.35f * fmaxf(1 - distance, 0);
        }
}

static void add_lines(Drawing *drawing) {
    rule(drawing, 0, false);
}

static void add_slanted_squares(Drawing *drawing) {
    rule(drawing, 17, true);
}

/* `ink` is the darkness at so many pixels across and down from a point of a slanted grid. */
static void print_grid(Drawing *drawing, float (*ink)(float across, float down)) {
    CfImage *image = &drawing->image;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            image->pixels[y * image->width + x] *=
                1 -
                CLAMP(ink(remainderf(x + 0.2f * y, 9.3f), remainderf(y - 0.2f * x, 9.3f)), 0, 0.7f);
}

static float dot(float across, float down) {
    return 2 - hypotf(across, down);
}

static float cross(float across, float down) {
    return fmaxf(fabsf(across), fabsf(down)) < 2.5f ? 1 - fminf(fabsf(across), fabsf(down)) : 0;
}

static void add_dots(Drawing *drawing) {
    print_grid(drawing, dot);
}

static void add_crosses(Drawing *drawing) {
    print_grid(drawing, cross);
}

/* The head has moved between the two fields. */
static void interlace(Drawing *drawing) {
    CfImage *image = &drawing->image;
    for (int y = 1; y < image->height; y += 2)
        memmove(image->pixels + y * image->width + 14, image->pixels + y * image->width,
                image->width - 14);
}

static void darken(Drawing *drawing) {
    for (int i = 0; i < drawing->image.width * drawing->image.height; i++)
        drawing->image.pixels[i] /= 10;
}

/* Seen by a camera that is tilted by 30 degrees, with a shadow across sheet and desk. */
static void lay_on_desk(Drawing *drawing) {
    g_auto(CfImage) sheet = drawing->image;
    CfPoint size = {sheet.width, sheet.height}, corners[4];
    for (int i = 0; i < 4; i++) {
        float x = (i == 1 || i == 2 ? 0.5f : -0.5f) * size.x, y = (i >= 2 ? 0.5f : -0.5f) * size.y;
        float depth = 1 - 0.5f * y / (0.85f * DESK_SIDE);
        corners[i] = (CfPoint){DESK_SIDE / 2.f + x / depth, DESK_SIDE / 2.f + 0.866f * y / depth};
    }
    CfHomography to_desk = cf_homography_onto(size, corners), back = cf_homography_invert(&to_desk);
    drawing->image = cf_image_new(DESK_SIDE, DESK_SIDE, 1);
    for (int y = 0; y < DESK_SIDE; y++)
        for (int x = 0; x < DESK_SIDE; x++) {
            CfPoint at = cf_homography_apply(&back, (CfPoint){x + 0.5f, y + 0.5f});
            bool on_sheet = at.x >= 0 && at.x < size.x && at.y >= 0 && at.y < size.y;
            int level = on_sheet ? sheet.pixels[(int)at.y * sheet.width + (int)at.x] : 70;
            drawing->image.pixels[y * DESK_SIDE + x] =
                level * (3 * x + y > 2 * DESK_SIDE ? 0.5f : 0.85f);
        }
    for (int i = 0; i < 2; i++)
        drawing->eyes[i] = cf_homography_apply(&to_desk, drawing->eyes[i]);
}

static void (*const faults[])(Drawing *) = {
    add_lines, add_slanted_squares, add_dots, add_crosses, interlace, darken, lay_on_desk};

static CfImage spoilt_crop(int fault, bool restored) {
    Drawing drawing = clean_drawing();
    faults[fault](&drawing);
    return crop_of(drawing, restored);
}

START_TEST(most_of_a_fault_is_undone) {
    g_auto(CfImage) clean = crop_of(clean_drawing(), false);
    g_auto(CfImage) spoilt = spoilt_crop(_i, false), restored = spoilt_crop(_i, true);
    ck_assert_double_lt(unlikeness(&clean, &restored), unlikeness(&clean, &spoilt) / 4);
}
END_TEST

/* Such a JPEG is first decoded at half its size, which blends the fields. */
static CfImage crop_from_full_hd(bool is_interlaced) {
    enum { WIDTH = 1920, HEIGHT = 1080, ZOOM = 4 };
    g_autoptr(GError) error = NULL;
    Drawing small = clean_drawing(), large = {cf_image_new(WIDTH, HEIGHT, 1)};
    g_autoptr(CfPicture) drawn = cf_picture_from_image(small.image);
    g_auto(CfImage) pixels = large.image;
    assert_ok(cf_picture_warp(drawn, (CfSimilarity){.a = 1.f / ZOOM}, &pixels, &error));
    for (int i = 0; i < 2; i++)
        large.eyes[i] = (CfPoint){ZOOM * small.eyes[i].x, ZOOM * small.eyes[i].y};
    for (int i = 0; i < 2 * is_interlaced; i++)
        interlace(&large);
    g_autoptr(GBytes) jpeg = cf_image_encode_jpeg(&pixels, 90, &error);
    g_autoptr(CfPicture) picture = cf_picture_open(jpeg, &error);
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, large.eyes, &view, &error));
    ck_assert_float_eq(cf_picture_decoded_step(picture), is_interlaced ? 1 : 2);
    CfImage crop = cf_image_new(CROP, CROP, 1);
    CfSimilarity map = cf_similarity_fit((CfPoint[]){{19, 22}, {45, 22}}, large.eyes, 2);
    assert_ok(cf_picture_warp(view.picture, map, &crop, &error));
    return crop;
}

START_TEST(a_large_frame_is_decoded_again_only_if_it_is_interlaced) {
    g_auto(CfImage) clean = crop_from_full_hd(false), restored = crop_from_full_hd(true);
    ck_assert_double_lt(unlikeness(&clean, &restored), 0.01);
}
END_TEST

START_TEST(an_ordinary_picture_keeps_its_pixels) {
    CfSyntheticShot shot = {.person = _i, .modality = _i % CF_SYNTHETIC_MODALITIES};
    Drawing first, second;
    first.image = cf_synthetic_draw(shot, first.eyes);
    second.image = cf_synthetic_draw(shot, second.eyes);
    g_auto(CfImage) plain = crop_of(first, false), examined = crop_of(second, true);
    ck_assert_mem_eq(plain.pixels, examined.pixels, CROP * CROP);
}
END_TEST

START_TEST(any_eyes_in_any_picture_are_borne) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 60; round++) {
        Drawing drawing = clean_drawing();
        faults[round % G_N_ELEMENTS(faults)](&drawing);
        for (int i = 0; i < 2; i++)
            drawing.eyes[i] = (CfPoint){g_rand_int_range(random, 0, drawing.image.width + 1),
                                        g_rand_int_range(random, 0, drawing.image.height + 1)};
        g_auto(CfImage) crop = crop_of(drawing, true);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, most_of_a_fault_is_undone, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, a_large_frame_is_decoded_again_only_if_it_is_interlaced);
    tcase_add_loop_test(tests, an_ordinary_picture_keeps_its_pixels, 0, 9);
    tcase_add_test(tests, any_eyes_in_any_picture_are_borne);
}
