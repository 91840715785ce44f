#include "tests/face/scene.h"

#include "tests/support/test.h"

#include <math.h>

static CfPoint placed_eye(Placement placement, int eye) {
    float reach = (eye - 0.5f) * placement.eye_distance, angle = placement.degrees * G_PI / 180;
    return (CfPoint){placement.at.x + reach * cosf(angle), placement.at.y + reach * sinf(angle)};
}

static void paste(const Portrait *portrait, Placement placement, CfImage *scene) {
    int reach = 2.2f * placement.eye_distance;
    int left = MAX((int)placement.at.x - reach, 0), top = MAX((int)placement.at.y - reach, 0);
    g_auto(CfImage) patch =
        cf_image_new(MIN(2 * reach, scene->width - left), MIN(2 * reach, scene->height - top), 3);
    placement.at = (CfPoint){placement.at.x - left, placement.at.y - top};
    CfPoint eyes[] = {placed_eye(placement, 0), placed_eye(placement, 1)};
    ck_assert(cf_picture_warp(portrait->picture, cf_similarity_fit(eyes, portrait->eyes, 2), &patch,
                              NULL));
    for (size_t y = 0; y < (size_t)patch.height; y++)
        memcpy(scene->pixels + 3 * ((top + y) * scene->width + left),
               patch.pixels + 3 * y * patch.width, 3 * patch.width);
}

CfPicture *scene_with(const Portrait *portrait, int width, int height, const Placement *placements,
                      int count) {
    CfImage scene = cf_image_new(width, height, 3);
    memset(scene.pixels, 128, (size_t)3 * width * height);
    for (int i = 0; i < count; i++)
        paste(portrait, placements[i], &scene);
    return cf_picture_from_image(scene);
}

void expect_face_at(const CfFace *face, Placement placement) {
    for (int eye = 0; eye < 2; eye++)
        ck_assert_float_lt(cf_point_distance(face->points[eye], placed_eye(placement, eye)),
                           0.15f * placement.eye_distance);
    ck_assert_float_lt(fabsf(remainderf(face->quality.roll - placement.degrees, 360)), 10);
    ck_assert_float_eq_tol(face->quality.size / placement.eye_distance, 2.2f, 0.5f);
    ck_assert(face->x < placement.at.x && placement.at.x < face->x + face->width);
    ck_assert(face->y < placement.at.y && placement.at.y < face->y + face->height);
    ck_assert(face->confidence > 0.5f && face->confidence <= 1 && !face->from_eyes);
}

void expect_found(CfFinder *finder, const Portrait *portrait, int width, int height,
                  Placement placement) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) scene = scene_with(portrait, width, height, &placement, 1);
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_finder_find_one(finder, scene, false, &view, &error));
    expect_face_at(&view.face, placement);
    assert_ok(cf_face_check_usable(&view.face, &error));
}

void expect_several_faces_handled(CfFinder *finder, const Portrait *portrait) {
    g_autoptr(GError) error = NULL;
    Placement people[] = {{{120, 130}, 42, 0}, {{360, 130}, 52, 0}, {{530, 130}, 22, 0}};
    g_autoptr(CfPicture) group = scene_with(portrait, 600, 280, people, 3);
    g_auto(CfFaceView) view = {0};
    assert_refused(cf_finder_find_one(finder, group, false, &view, &error), CF_ERROR_SEVERAL_FACES,
                   "comparable size");
    cf_face_view_clear(&view);
    assert_ok(cf_finder_find_one(finder, group, true, &view, &error));
    expect_face_at(&view.face, people[1]);

    g_autoptr(GArray) all = cf_finder_find(finder, group, 10, &(bool){false}, &error);
    assert_ok(all);
    ck_assert_int_eq(all->len, 3);
    expect_face_at(&g_array_index(all, CfFaceView, 1).face, people[0]);
    expect_face_at(&g_array_index(all, CfFaceView, 2).face, people[2]);

    g_autoptr(CfPicture) with_bystander = scene_with(portrait, 600, 280, people + 1, 2);
    cf_face_view_clear(&view);
    assert_ok(cf_finder_find_one(finder, with_bystander, false, &view, &error));
    expect_face_at(&view.face, people[1]);
}
