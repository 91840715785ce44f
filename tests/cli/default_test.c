/* The commands with the real detector and network, on drawn faces without eye points. */
#include "tests/cli/program.h"

START_TEST(the_default_recipe_trains_from_a_folder_and_prints_its_estimate) {
    const Reply *reply = crossface(0, "train faces -o m");
    assert_says(reply, "people      6");
    assert_says(reply, "built-in");
    assert_says(reply, "sketch in photo");
    assert_says(reply, "nir in photo");
    ck_assert_ptr_null(strstr(reply->body->str, "not used"));
    reply = crossface(0, "eval m built-in --gallery faces/photo --probe faces/sketch "
                         "--probe-modality sketch --json");
    ck_assert_double_ge(reply_number(reply, "results.0.rank1"), 0.9);
    ck_assert_double_eq(reply_number(reply, "results.1.counts.probes"), 12);
}
END_TEST

START_TEST(a_faceless_picture_takes_the_eyes_of_its_capture) {
    g_autoptr(GString) map = g_string_new("P5 100 125 255\n");
    for (int i = 0; i < 100 * 125; i++)
        g_string_append_c(map, (char)(1 + i / 100 % 16 * 7));
    write_scratch("faces/depth.map", map->str);
    edit_manifest("faces/bands-train.csv", "^nir/[^,]*(,[^,]*),nir,.*,", "depth.map\\1,depth,,,,,",
                  "faces/depth.csv");
    assert_says(crossface(0, "train faces/depth.csv -o m --method ldsr"), "photo 6, depth 6");
    edit_manifest("faces/depth.csv", ",capture$", ",note", "faces/depth.csv");
    assert_says(crossface(1, "train faces/depth.csv -o m --method ldsr"), "or a capture column");
}
END_TEST

void add_tests(TCase *tests) {
    test_require_many_faces();
    add_drawn_faces(tests, 6);
    tcase_add_test(tests, a_faceless_picture_takes_the_eyes_of_its_capture);
    tcase_add_test(tests, the_default_recipe_trains_from_a_folder_and_prints_its_estimate);
}
