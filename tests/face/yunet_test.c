/* YuNet on real faces. */
#include "config.h"

#include "core/runtime/base/parallel.h"
#include "tests/face/scene.h"
#include "tests/support/test.h"

#include <glob.h>
#include <math.h>
#include <stdatomic.h>

static CfFinder *finder;
static Portrait portrait = {.eyes = {{75, 125}, {125, 125}}};

static const struct {
    int width, height;
    Placement placement;
} scenes[] = {
    {400, 300, {{200, 140}, 50, 0}},   {400, 300, {{200, 140}, 50, 90}},
    {400, 300, {{200, 140}, 50, 180}}, {400, 300, {{200, 140}, 50, -90}},
    {400, 300, {{200, 140}, 50, 35}},  {300, 330, {{150, 110}, 160, 0}},   /* fills the frame */
    {119, 149, {{60, 70}, 14, 0}},     {1920, 1080, {{1700, 900}, 14, 0}}, /* 30 px wide */
    {1920, 1080, {{660, 560}, 14, 0}},                                     /* where tiles meet */
    {1280, 960, {{300, 300}, 55, 90}}, {3000, 200, {{2000, 90}, 40, 0}},
    {400, 300, {{200, 140}, 50, 45}},  {400, 300, {{200, 140}, 50, -135}},
};

START_TEST(finds_a_face_of_any_size_and_turn) {
    expect_found(finder, &portrait, scenes[_i].width, scenes[_i].height, scenes[_i].placement);
}
END_TEST

START_TEST(handles_several_faces) {
    expect_several_faces_handled(finder, &portrait);
}
END_TEST

START_TEST(finds_everyone_in_a_crowd) {
    Placement people[24];
    for (int i = 0; i < 24; i++) {
        int row = i / 6;
        people[i] = (Placement){{80 + 150 * (i % 6), 80 + 150 * row}, 14 + i * 0.7f, 0};
    }
    g_autoptr(CfPicture) crowd = scene_with(&portrait, 920, 620, people, 24);
    bool more_than_all = true, more_than_some = false;
    g_autoptr(GArray) all = cf_finder_find(finder, crowd, 24, &more_than_all, NULL);
    g_autoptr(GArray) some = cf_finder_find(finder, crowd, 5, &more_than_some, NULL);
    ck_assert(all && all->len == 24 && some && some->len == 5);
    ck_assert(!more_than_all && more_than_some);
}
END_TEST

START_TEST(finds_distant_faces_beside_a_near_one) {
    Placement people[] = {{{300, 300}, 170, 0}, {{800, 100}, 16, 0}, {{900, 500}, 14, 0}};
    g_autoptr(CfPicture) scene = scene_with(&portrait, 1000, 680, people, 3);
    g_autoptr(GArray) all = cf_finder_find(finder, scene, 10, &(bool){false}, NULL);
    ck_assert(all && all->len == 3);
    for (int i = 0; i < 3; i++)
        expect_face_at(&g_array_index(all, CfFaceView, i).face, people[i]);
}
END_TEST

START_TEST(finds_a_face_in_the_dark_or_on_squared_paper) {
    Placement placement = {{150, 130}, 60, 0};
    g_autoptr(CfPicture) scene = scene_with(&portrait, 300, 300, &placement, 1);
    CfImage spoilt = cf_image_new(300, 300, 1);
    ck_assert(cf_picture_warp(scene, (CfSimilarity){.a = 1}, &spoilt, NULL));
    for (int i = 0; i < 300 * 300; i++)
        spoilt.pixels[i] /= _i == 0 ? 20 : i % 10 == 0 || i / 300 % 10 == 0 ? 3 : 1;
    g_autoptr(CfPicture) picture = cf_picture_from_image(spoilt);
    g_autoptr(GError) error = NULL;
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_finder_find_one(finder, picture, false, &view, &error));
    expect_face_at(&view.face, placement);
    ck_assert_float_gt(view.face.confidence, 0.88f);
}
END_TEST

START_TEST(finds_a_face_in_a_dim_picture) {
    Placement placement = {{60, 70}, 20, 0};
    g_autoptr(CfPicture) scene = scene_with(&portrait, 119, 149, &placement, 1);
    CfImage dim = cf_image_new(119, 149, 1);
    ck_assert(cf_picture_warp(scene, (CfSimilarity){.a = 1}, &dim, NULL));
    for (int i = 0; i < dim.width * dim.height; i++)
        dim.pixels[i] = 100 + dim.pixels[i] / 20;
    g_autoptr(CfPicture) picture = cf_picture_from_image(dim);
    g_autoptr(GError) error = NULL;
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_finder_find_one(finder, picture, false, &view, &error));
    expect_face_at(&view.face, placement);
}
END_TEST

START_TEST(finds_nothing_in_noise_or_a_sliver) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    CfImage image = cf_image_new((int[]){500, 1, 5000}[_i], (int[]){400, 1, 2}[_i], 1);
    for (int i = 0; i < image.width * image.height; i++)
        image.pixels[i] = g_rand_int(random);
    g_autoptr(CfPicture) picture = cf_picture_from_image(image);
    assert_refused(cf_finder_find(finder, picture, 1, &(bool){false}, &error), CF_ERROR_NO_FACE,
                   "no face");
}
END_TEST

static const struct {
    const char *pattern;
    double share;
} sets[] = {{"data/orl/s1*/*.pgm", 1},
            {"data/cuhk-original/*/f-00*.jpg", 1},
            {"data/fs2k/sketch/1-10*.jpg", 0.98},
            {"data/rap3df/photo/[0-9]*.png", 0.99},
            {"data/rap3df/nir/[0-9]*.png", 0.95}};

typedef struct {
    glob_t paths;
    atomic_size_t found, usable;
} Tally;

static void try_picture(size_t index, void *context) {
    Tally *tally = context;
    g_autoptr(CfPicture) picture = cf_picture_read(tally->paths.gl_pathv[index], NULL);
    g_auto(CfFaceView) view = {0};
    if (picture && cf_finder_find_one(finder, picture, false, &view, NULL)) {
        tally->found++;
        tally->usable += cf_face_check_usable(&view.face, NULL);
    }
}

START_TEST(finds_and_accepts_the_faces_of_the_research_sets) {
    Tally tally = {0};
    ck_assert_int_eq(glob(test_shared_path(sets[_i].pattern), 0, NULL, &tally.paths), 0);
    cf_parallel_for(tally.paths.gl_pathc, try_picture, &tally);
    ck_assert_double_ge(tally.found, sets[_i].share * tally.paths.gl_pathc);
    ck_assert_double_ge(tally.usable, 0.99 * tally.found);
    globfree(&tally.paths);
}
END_TEST

START_TEST(float32_places_the_same_points) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfFinder) plain = cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, "cpu", &error);
    g_auto(CfFaceView) expected = {0}, view = {0};
    assert_ok(plain && cf_finder_find_one(plain, portrait.picture, false, &expected, &error));
    assert_ok(cf_finder_find_one(finder, portrait.picture, false, &view, &error));
    for (int i = 0; i < CF_LANDMARKS; i++)
        ck_assert_float_lt(cf_point_distance(view.face.points[i], expected.face.points[i]), 0.3f);
}
END_TEST

START_TEST(a_face_is_placed_alike_however_often_the_detector_has_run) {
    g_autoptr(CfPicture) scene = scene_with(&portrait, 119, 149, &(Placement){{60, 70}, 14, 0}, 1);
    CfFace first = {0};
    for (int run = 0; run < 30; run++) {
        g_autoptr(GArray) faces = cf_finder_find(finder, scene, 1, &(bool){false}, NULL);
        ck_assert(faces && faces->len == 1);
        if (run == 0)
            first = g_array_index(faces, CfFace, 0);
        ck_assert_mem_eq(g_array_index(faces, CfFace, 0).points, first.points, sizeof first.points);
    }
}
END_TEST

static void open_finder(void) {
    g_autoptr(GError) error = NULL;
    assert_ok(finder = cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, NULL, &error));
}

static void close_finder(void) {
    cf_finder_free(finder);
}

void add_tests(TCase *tests) {
    test_require_shared();
#ifndef HAVE_OPENVINO
    test_skip("needs OpenVINO");
#endif
    /* A network's threads do not survive a fork, and compiling it takes longer than any test. */
    g_setenv("CK_FORK", "no", true);
    tcase_add_unchecked_fixture(tests, open_finder, close_finder);
    portrait.picture =
        cf_picture_read(test_shared_path("data/cuhk-cropped/photo/f-005-01.jpg"), NULL);
    tcase_add_loop_test(tests, finds_a_face_of_any_size_and_turn, 0, G_N_ELEMENTS(scenes));
    tcase_add_test(tests, handles_several_faces);
    tcase_add_test(tests, a_face_is_placed_alike_however_often_the_detector_has_run);
    tcase_add_test(tests, finds_everyone_in_a_crowd);
    tcase_add_test(tests, finds_distant_faces_beside_a_near_one);
    tcase_add_loop_test(tests, finds_a_face_in_the_dark_or_on_squared_paper, 0, 2);
    tcase_add_test(tests, finds_a_face_in_a_dim_picture);
    tcase_add_loop_test(tests, finds_nothing_in_noise_or_a_sliver, 0, 3);
    if (!TEST_IS_SANITIZED) /* it measures a rate, on code that the others cover */
        tcase_add_loop_test(tests, finds_and_accepts_the_faces_of_the_research_sets, 0,
                            G_N_ELEMENTS(sets));
    tcase_add_test(tests, float32_places_the_same_points);
}
