/* dlib on drawn faces. */
#include "core/trainer/synthetic/synthetic.h"
#include "tests/face/scene.h"
#include "tests/support/test.h"

static CfFinder *finder;
static Portrait portrait;

START_TEST(finds_a_face_in_each_quarter_turn) {
    expect_found(finder, &portrait, 320, 260, (Placement){{160, 130}, 50, 90 * _i});
}
END_TEST

START_TEST(handles_several_faces) {
    expect_several_faces_handled(finder, &portrait);
}
END_TEST

START_TEST(finds_nothing_on_a_blank) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) blank = scene_with(&portrait, 60, 40, NULL, 0);
    assert_refused(cf_finder_find(finder, blank, 1, &(bool){false}, &error), CF_ERROR_NO_FACE,
                   "no face");
}
END_TEST

START_TEST(the_five_point_file_is_preferred_and_checked) {
    g_autoptr(GError) error = NULL;
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
    assert_ok(g_file_set_contents(test_scratch_path("shape_predictor_5_face_landmarks.dat"), "text",
                                  -1, &error));
    assert_refused(cf_finder_open(CF_DETECTOR_DLIB, CF_PREPROCESSING, NULL, &error),
                   CF_ERROR_BAD_MODEL, "5_face_landmarks.dat is not a dlib predictor");
}
END_TEST

void add_tests(TCase *tests) {
    static GError *error;
    finder = cf_finder_open(CF_DETECTOR_DLIB, CF_PREPROCESSING, NULL, &error);
    if (!finder)
        test_skip(error->message);
    CfSyntheticShot shot = {.seed = 1, .person = 1};
    portrait.picture = cf_picture_from_image(cf_synthetic_draw(shot, portrait.eyes));
    tcase_add_loop_test(tests, finds_a_face_in_each_quarter_turn, 0, 4);
    tcase_add_test(tests, handles_several_faces);
    tcase_add_test(tests, finds_nothing_on_a_blank);
    tcase_add_test(tests, the_five_point_file_is_preferred_and_checked);
}
