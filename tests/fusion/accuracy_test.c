/* The built-in model and a trained one on real faces: a part of each set, to keep the test short.
 * The floors lie under the measured figures, since processors round the networks differently. */
#include "tests/cli/program.h"

#include <unistd.h>

static const struct {
    const char *name;
    int people;
    double rank1;
} sets[] = {{"fs2k-other", 40, 0.65}, {"rap3df", 12, 0.85}};

/* Copies the rows of a manifest that show one of `people`, who are its first if there are none,
 * up to three of a person. */
static void write_subset(const char *manifest, GHashTable *people, guint count) {
    g_autofree char *path = g_strdup_printf("%s/%s", test_scratch_path("set"), manifest),
                    *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    g_autoptr(GString) subset = g_string_new(lines[0]);
    int repeats = 0;
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", 3);
        if (g_hash_table_size(people) < count)
            g_hash_table_add(people, g_strdup(cells[1]));
        repeats = strstr(line[-1], cells[1]) ? repeats + 1 : 0;
        if (g_hash_table_contains(people, cells[1]) && repeats < 3)
            g_string_append_printf(subset, "\nset/%s", *line);
    }
    write_scratch(manifest, subset->str);
}

START_TEST(real_probes_are_found_and_strangers_are_not) {
    g_autofree char *set = g_strconcat("data/", sets[_i].name, NULL);
    ck_assert_int_eq(symlink(test_shared_path(set), test_scratch_path("set")), 0);
    g_autoptr(GHashTable) people = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    write_subset("probe.csv", people, sets[_i].people);
    write_subset("gallery.csv", people, 0);
    const Reply *reply =
        crossface(0, "eval built-in --gallery gallery.csv --probe probe.csv --json");
    ck_assert_double_ge(reply_number(reply, "rank1"), sets[_i].rank1);
    ck_assert_double_le(reply_number(reply, "results.0.model_false_alarms"), 0.1);
}
END_TEST

/* A quarter of the people and of the passes gain 3 to 6 points, which only all the probes can tell
 * from rounding. The built-in model finds 64% of them. */
START_TEST(training_finds_more_sketches_than_the_built_in_model) {
    ck_assert_int_eq(symlink(test_shared_path("data/fs2k-other"), test_scratch_path("set")), 0);
    g_autoptr(GHashTable) trained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) tested = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    write_subset("train.csv", trained, 100);
    write_subset("probe.csv", tested, G_MAXUINT);
    write_subset("gallery.csv", tested, 0);
    assert_says(crossface(0, "train train.csv -o m --set epochs=3"), "and tuned");
    const Reply *reply =
        crossface(0, "eval m built-in --gallery gallery.csv --probe probe.csv --json");
    double trained_rank1 = reply_number(reply, "results.0.rank1");
    ck_assert_double_ge(trained_rank1, 0.66);
    ck_assert_double_ge(trained_rank1, reply_number(reply, "results.1.rank1") + 0.02);
}
END_TEST

void add_tests(TCase *tests) {
    test_require_many_faces();
    tcase_add_loop_test(tests, real_probes_are_found_and_strangers_are_not, 0, G_N_ELEMENTS(sets));
    tcase_add_test(tests, training_finds_more_sketches_than_the_built_in_model);
}
