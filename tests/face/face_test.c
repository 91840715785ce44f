/* What needs no detector: given eyes, quality, and the refusals. */
#include "core/runtime/face/detector.h"
#include "core/runtime/face/finder.h"
#include "core/runtime/face/quality.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/support/test.h"

#include <math.h>

static CfPicture *drawn_face(CfPoint eyes[2]) {
    return cf_picture_from_image(cf_synthetic_draw((CfSyntheticShot){.person = 2}, eyes));
}

START_TEST(given_eyes_are_kept_exactly) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = drawn_face(NULL);
    CfPoint eyes[] = {{100, 70.5f}, {100, 120.5f}};
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, eyes, &view, &error));
    ck_assert_mem_eq(view.face.points, eyes, sizeof eyes);
    ck_assert(view.face.from_eyes && view.face.points[CF_NOSE].x < 100 &&
              view.face.width > view.face.height);
    ck_assert_float_eq_tol(view.face.quality.roll, 90, 0.5f);
    ck_assert_float_eq_tol(view.face.quality.size, 106, 1);
}
END_TEST

static const struct {
    CfPoint eyes[2];
    const char *words;
} impossible[] = {{{{70, 100}, {230, 100}}, "eye 2, at 230,100, is outside"},
                  {{{-1, 100}, {120, 100}}, "outside"},
                  {{{NAN, 100}, {120, 100}}, "outside"},
                  {{{0.3f, 0.4f}, {0.7f, 0.4f}}, "give them in pixels"}};

START_TEST(impossible_eyes_are_refused) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = drawn_face(NULL);
    g_auto(CfFaceView) view = {0};
    assert_refused(cf_face_from_eyes(picture, CF_PREPROCESSING, impossible[_i].eyes, &view, &error),
                   CF_ERROR_INVALID, impossible[_i].words);
}
END_TEST

static CfPicture *rescaled(CfPicture *picture, float step) {
    CfImage image =
        cf_image_new(cf_picture_width(picture) / step, cf_picture_height(picture) / step, 3);
    ck_assert(cf_picture_warp(picture, (CfSimilarity){.a = step}, &image, NULL));
    return cf_picture_from_image(image);
}

START_TEST(a_tiny_face_is_unusable_even_when_enlarged) {
    g_autoptr(GError) error = NULL;
    CfPoint eyes[2];
    g_auto(CfFaceView) view = {0};
    g_autoptr(CfPicture) crisp = drawn_face(eyes);
    assert_ok(cf_face_from_eyes(crisp, CF_PREPROCESSING, eyes, &view, &error) &&
              cf_face_check_usable(&view.face, &error));
    ck_assert_float_gt(view.face.quality.sharpness, 0.3f);

    g_autoptr(CfPicture) tiny = rescaled(crisp, 25);
    cf_face_view_clear(&view);
    assert_ok(
        cf_face_from_eyes(tiny, CF_PREPROCESSING, (CfPoint[]){{1, 4}, {7, 4}}, &view, &error));
    assert_refused(cf_face_check_usable(&view.face, &error), CF_ERROR_POOR_FACE, "too small");

    g_autoptr(CfPicture) smear = rescaled(tiny, 1.f / 25);
    cf_face_view_clear(&view);
    assert_ok(cf_face_from_eyes(smear, CF_PREPROCESSING, eyes, &view, &error));
    assert_refused(cf_face_check_usable(&view.face, &error), CF_ERROR_POOR_FACE, "too blurred");
}
END_TEST

static CfFace face_turned_by(float degrees) {
    float yaw = degrees * G_PI / 180,
          eye_distance = cf_mean_face[CF_RIGHT_EYE].x - cf_mean_face[CF_LEFT_EYE].x;
    CfPoint points[CF_LANDMARKS];
    for (int i = 0; i < CF_LANDMARKS; i++) {
        float depth = i == CF_NOSE ? eye_distance / 2 : 0;
        points[i] =
            (CfPoint){100 + 130 * ((cf_mean_face[i].x - 0.5f) * cosf(yaw) + depth * sinf(yaw)),
                      50 + 130 * cf_mean_face[i].y};
    }
    g_autoptr(CfPicture) picture = drawn_face(NULL);
    CfFace face = cf_face_from_points(points, CF_LANDMARKS);
    ck_assert(cf_face_assess(&face, picture, NULL));
    return face;
}

START_TEST(yaw_is_measured_and_a_profile_is_unusable) {
    g_autoptr(GError) error = NULL;
    CfFace turned = face_turned_by(-40), profile = face_turned_by(89);
    ck_assert_float_eq_tol(turned.quality.yaw, -40, 1);
    assert_ok(cf_face_check_usable(&turned, &error));
    assert_refused(cf_face_check_usable(&profile, &error), CF_ERROR_POOR_FACE, "profile");
}
END_TEST

START_TEST(without_a_detector_the_eyes_are_asked_for) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = drawn_face(NULL);
    g_autoptr(CfFinder) finder = cf_finder_open(CF_DETECTOR_NONE, CF_PREPROCESSING, NULL, &error);
    assert_refused(cf_finder_find(finder, picture, 1, &(bool){false}, &error), CF_ERROR_NO_FACE,
                   "eye points");
}
END_TEST

START_TEST(missing_or_altered_detector_weights_are_named) {
    g_autoptr(GError) error = NULL;
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
    assert_refused(cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, NULL, &error),
                   CF_ERROR_BAD_MODEL, "crossface-get-weights");
    assert_ok(g_file_set_contents(test_scratch_path("yunet_n_dynamic.onnx"), "other", -1, &error));
    assert_refused(cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, NULL, &error),
                   CF_ERROR_BAD_MODEL, "SHA-256");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, given_eyes_are_kept_exactly);
    tcase_add_loop_test(tests, impossible_eyes_are_refused, 0, G_N_ELEMENTS(impossible));
    tcase_add_test(tests, a_tiny_face_is_unusable_even_when_enlarged);
    tcase_add_test(tests, yaw_is_measured_and_a_profile_is_unusable);
    tcase_add_test(tests, without_a_detector_the_eyes_are_asked_for);
    tcase_add_test(tests, missing_or_altered_detector_weights_are_named);
}
