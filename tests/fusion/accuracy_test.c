/* The default recipe and the built-in model on real faces. The floors lie a little under the
 * figures of docs/accuracy.md, since processors round the networks differently. */
#include "tests/cli/program.h"

static const struct {
    const char *name;
    double trained_rank1, built_in_rank1, trained_found;
} sets[] = {{"cuhk-original", 0.99, 0.93, 0.8}, {"rap3df", 0.9, 0.88, 0.6}};

START_TEST(real_probes_are_found_and_strangers_are_not) {
    const char *set = test_shared_path("data"), *name = sets[_i].name;
    crossface(0, "train %s/%s/train.csv -o m", set, name);
    const Reply *reply =
        crossface(0, "eval m built-in --gallery %s/%s/gallery.csv --probe %s/%s/probe.csv --json",
                  set, name, set, name);
    ck_assert_double_ge(reply_number(reply, "results.0.rank1"), sets[_i].trained_rank1);
    ck_assert_double_ge(reply_number(reply, "results.0.model_found"), sets[_i].trained_found);
    ck_assert_double_ge(reply_number(reply, "results.1.rank1"), sets[_i].built_in_rank1);
    ck_assert_double_le(reply_number(reply, "results.0.model_false_alarms"), 0.02);
    ck_assert_double_le(reply_number(reply, "results.1.model_false_alarms"), 0.02);
}
END_TEST

void add_tests(TCase *tests) {
    test_require_shared();
    tcase_add_loop_test(tests, real_probes_are_found_and_strangers_are_not, 0, G_N_ELEMENTS(sets));
}
