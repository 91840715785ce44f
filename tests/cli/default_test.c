/* The commands with the real detector and network, on drawn faces without eye points. */
#include "tests/cli/program.h"

START_TEST(the_default_recipe_trains_from_a_folder_and_prints_its_estimate) {
    const Reply *reply = crossface(0, "train faces -o m");
    assert_says(reply, "people      10");
    assert_says(reply, "built-in");
    assert_says(reply, "sketch in photo");
    ck_assert_ptr_null(strstr(reply->body->str, "not used"));
    reply = crossface(0, "eval m built-in --gallery faces/photo --probe faces/sketch --probe-modality sketch --json");
    ck_assert_double_ge(reply_number(reply, "results.0.rank1"), 0.9);
    ck_assert_double_eq(reply_number(reply, "results.1.counts.probes"), 20);
}
END_TEST

void add_tests(TCase *tests) {
    test_require_shared();
    add_drawn_faces(tests, 10);
    tcase_add_test(tests, the_default_recipe_trains_from_a_folder_and_prints_its_estimate);
}
