#include "tests/cli/program.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TEST_SETS " --gallery faces/gallery.csv --probe faces/probe.csv"

START_TEST(a_method_scores_as_the_model_that_train_makes) {
    crossface(0, "train faces/train.csv -o m --method kdsr --set sigma=3");
    const Reply *reply = crossface(
        0, "eval m --method kdsr,lda --set kdsr:sigma=3 --train faces/train.csv --json" TEST_SETS);
    ck_assert_int_eq(reply_count(reply, "results"), 3);
    ck_assert_double_eq(reply_number(reply, "results.0.details.eer.threshold"),
                        reply_number(reply, "results.1.details.eer.threshold"));
    ck_assert_double_eq(reply_number(reply, "results.1.auc"), reply_number(reply, "auc"));
    ck_assert_double_eq(reply_number(reply, "results.2.counts.train_people"), 10);
    ck_assert_double_lt(reply_number(reply, "results.0.details.rank1.low"),
                        reply_number(reply, "rank1"));
}
END_TEST

START_TEST(a_rate_with_too_few_pairs_is_unsupported) {
    const Reply *reply = crossface(0, "eval basic --false-match-rates 10%%,0.01 --json" TEST_SETS);
    ck_assert(cJSON_IsNumber(cJSON_GetObjectItem(reply->json, "verified_at_0.1")));
    ck_assert(cJSON_IsNull(cJSON_GetObjectItem(reply->json, "verified_at_0.01")));
    reply = crossface(0, "eval basic" TEST_SETS);
    ck_assert(g_regex_match_simple("verified at 0.1% +unsupported", reply->body->str, 0, 0));
}
END_TEST

START_TEST(refusals_are_misses_and_strangers_are_counted) {
    edit_manifest("faces/gallery.csv", "^photo/subject-011/1.jpg(.*\n).*\n", "train.csv\\1",
                  "faces/g.csv");
    edit_manifest("faces/probe.csv", "^sketch/subject-013/2.jpg", "train.csv", "faces/p.csv");
    const Reply *reply =
        crossface(0, "eval basic --gallery faces/g.csv --probe faces/p.csv --json");
    ck_assert_double_eq(reply_number(reply, "results.0.counts.not_enrolled"), 1);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.probes_refused"), 1);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.strangers"), 1);
    ck_assert_double_eq_tol(reply_number(reply, "rank10"), 7.0 / 9, 1e-9);
    ck_assert_int_eq(reply_count(reply, "results.0.refused"), 2);
}
END_TEST

START_TEST(distractors_fill_the_gallery) {
    edit_manifest("faces/train.csv", "^(sketch|nir)/.*\n", "", "faces/others.csv");
    const Reply *reply = crossface(0, "eval basic --distractors faces/others.csv --json" TEST_SETS);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.subjects"), 20);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.probes"), 10);
    ck_assert_double_eq(reply_number(reply, "rank50"), 1);
    reply = crossface(0, "eval --method lda --data faces/train.csv --repeats 1 --json "
                         "--distractors faces/gallery.csv");
    ck_assert_double_eq(reply_number(reply, "results.0.counts.train_people"), 5);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.subjects"), 15);
    assert_says(crossface(1, "eval basic --distractors faces/gallery.csv" TEST_SETS),
                "must show other people");
}
END_TEST

/* A capture's bands are registered. Under one name, nine pairs in ten share no outline. */
START_TEST(traced_pairs_are_pointed_out) {
    edit_manifest("faces/gallery.csv", "^photo/(.*),photo", "nir/\\1,nir", "faces/p.csv");
    const char *command = "eval basic --gallery faces/gallery.csv --probe faces/p.csv";
    assert_says(crossface(0, "%s", command), "traced");
    edit_manifest("faces/probe.csv", ",subject-\\d+,", ",subject-011,", "faces/p.csv");
    ck_assert(!reply_flag(crossface(0, "%s --json", command), "traced"));
}
END_TEST

START_TEST(decisions_are_split_by_gallery_size_and_by_a_column) {
    edit_manifest("faces/gallery.csv", "^(path.*)", "\\1,Site", "faces/g.csv");
    edit_manifest("faces/g.csv", "^(.*,subject-01[123],.*)", "\\1,<north>", "faces/g.csv");
    edit_manifest("faces/g.csv", "^(photo.*\\d)$", "\\1,south", "faces/g.csv");
    const char *command = "eval basic --gallery faces/g.csv --probe faces/probe.csv --by";
    const Reply *reply = crossface(0, "%s site --json --report r.html", command);
    ck_assert(g_str_has_prefix(reply_text(reply, "version"), "0."));
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(reply_text(reply, "date"), NULL);
    ck_assert_ptr_nonnull(date);
    ck_assert_int_eq(reply_count(reply, "results.0.by_size"), 3 * 2);
    ck_assert_double_eq(reply_number(reply, "results.0.by_size.2.subjects"), 5);
    ck_assert_double_eq(reply_number(reply, "results.0.by_size.5.asked"), 0.01);
    double found = reply_number(reply, "results.0.by_size.4.found.value");
    ck_assert_double_gt(found, 0.2);
    ck_assert_double_eq(reply_number(reply, "results.0.by_size.5.found.value"),
                        reply_number(reply, "model_found"));
    assert_text(reply, "results.0.by_group.0.group", "<north>");
    ck_assert_double_eq(reply_number(reply, "results.0.by_group.2.people"), 7);
    ck_assert_double_eq_tol(0.3 * reply_number(reply, "results.0.by_group.0.found.value") +
                                0.7 * reply_number(reply, "results.0.by_group.2.found.value"),
                            found, 1e-9);
    assert_text(reply, "results.0.by_group.4.test", "search within");
    ck_assert_double_eq(reply_number(reply, "results.0.by_group.4.subjects"), 3);
    assert_text(reply, "results.0.by_group.8.test", "verify within");
    ck_assert_double_ge(reply_number(reply, "results.0.by_group.8.false_alarms.value"), 0);
    g_autofree char *page = read_scratch("r.html");
    ck_assert_ptr_nonnull(strstr(page, "&lt;north&gt;"));
    ck_assert(strstr(page, reply_text(reply, "version")) &&
              strstr(page, reply_text(reply, "date")));
    assert_says(crossface(0, "%s site", command), "south");
    assert_says(crossface(1, "%s age", command), "no manifest has");
}
END_TEST

START_TEST(random_splits_repeat_and_keep_modalities_apart) {
    const char *command = "eval --method lda --data faces/train.csv --repeats 3 --json";
    const Reply *reply = crossface(0, "%s", command);
    assert_text(reply, "results.0.probe_modality", "sketch");
    assert_text(reply, "results.1.probe_modality", "nir");
    ck_assert_double_eq(reply_number(reply, "results.1.runs"), 3);
    ck_assert_double_eq(reply_number(reply, "results.1.counts.subjects"), 5);
    ck_assert_double_eq_tol(
        reply_number(reply, "auc"),
        (reply_number(reply, "results.0.auc") + reply_number(reply, "results.1.auc")) / 2, 1e-9);
    const char *path = "results.0.details.eer.threshold";
    double threshold = reply_number(reply, path);
    ck_assert_double_eq(reply_number(crossface(0, "%s", command), path), threshold);
    ck_assert_double_ne(reply_number(crossface(0, "%s --seed 1", command), path), threshold);
}
END_TEST

START_TEST(bands_split_within_person_and_classify_sparsely) {
    const Reply *reply = crossface(0, "eval --method rtpp,npe --data faces/bands-train.csv --split "
                                      "within-person --repeats 2 --classifier sparse --json");
    ck_assert_double_eq(reply_number(reply, "results.1.counts.subjects"), 10);
    ck_assert_double_gt(reply_number(reply, "rank1"), 0.6);
    assert_says(reply, "sparse representation");
}
END_TEST

START_TEST(a_sweep_trains_on_each_share) {
    const Reply *reply = crossface(0, "eval --method ldsr --train faces/train.csv --sweep "
                                      "100%%,30%% --repeats 2 --report r.html --json" TEST_SETS);
    ck_assert_double_eq(reply_number(reply, "results.0.counts.train_people"), 3);
    ck_assert_double_gt(reply_number(reply, "results.0.details.auc.deviation"), 0);
    ck_assert_double_lt(reply_number(reply, "results.0.auc"), reply_number(reply, "results.1.auc"));
    g_autofree char *page = read_scratch("r.html");
    ck_assert_ptr_nonnull(strstr(page, "Training size"));
    assert_says(
        crossface(
            0,
            "eval --method ldsr,lda --train faces/train.csv --sweep 0.5,1 --repeats 2" TEST_SETS),
        "lda at 50%");
}
END_TEST

/* The probe of subject-012 is given the name of subject-011, which makes a mistake to show. */
START_TEST(names_stay_text_in_the_report_and_the_scores) {
    edit_manifest("faces/gallery.csv", ",subject-011,", ",=1+<img src=x>,", "faces/g.csv");
    edit_manifest("faces/probe.csv", ",subject-012,", ",=1+<img src=x>,", "faces/p.csv");
    crossface(
        0, "eval basic --gallery faces/g.csv --probe faces/p.csv --report r.html --scores s.csv");
    g_autofree char *page = read_scratch("r.html"), *scores = read_scratch("s.csv");
    const char *parts[] = {"(CMC)", "(ROC)", "bars genuine", "data:image/jpeg;base64,/9j",
                           "&lt;img src=x&gt;"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        ck_assert_msg(strstr(page, parts[i]), "the report lacks %s", parts[i]);
    ck_assert(!g_regex_match_simple("<img src=x|<script|://|\\bnan\\b[ ,']", page, 0, 0));
    struct stat status;
    ck_assert(stat(test_scratch_path("r.html"), &status) == 0 && (status.st_mode & 077) == 0);

    g_auto(GStrv) lines = g_strsplit(scores, "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 1 + 10 * 10 + 1);
    ck_assert(g_regex_match_simple("^\"basic\",1,\"faces/sketch/subject-012/2.jpg\",(\"'=1\\+<img "
                                   "src=x>\",){2}1,-?0\\.\\d{6}$",
                                   lines[11], 0, 0));
}
END_TEST

/* With `written`, only files that hold something count. */
static size_t count_files(const char *pattern, bool written) {
    glob_t found = {0};
    glob(test_scratch_path(pattern), 0, NULL, &found);
    size_t count = 0;
    struct stat status;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += !written || (stat(found.gl_pathv[i], &status) == 0 && status.st_size > 0);
    globfree(&found);
    return count;
}

START_TEST(an_interruption_leaves_no_scores_behind) {
    const char *words[] = {
        test_build_path("crossface"), "eval", "basic", "--data=faces/train.csv", "--repeats=100000",
        "--scores=cut.csv",           NULL};
    GPid pid = 0;
    signal(SIGINT, SIG_DFL);
    ck_assert(g_spawn_async(test_scratch_path("."), (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                            NULL, NULL, &pid, NULL));
    int ending = 0;
    while (count_files("cut.csv*", true) == 0) {
        ck_assert_int_eq(waitpid(pid, &ending, WNOHANG), 0);
        g_usleep(10000);
    }
    kill(pid, SIGINT);
    waitpid(pid, &ending, 0);
    ck_assert(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT);
    ck_assert_uint_eq(count_files("cut.csv*", false), 0);
}
END_TEST

START_TEST(one_file_cannot_be_both_outputs) {
    assert_says(crossface(1, "eval basic --report ./x --scores x" TEST_SETS), "the same file");
}
END_TEST

START_TEST(bad_input_names_its_cause_and_writes_nothing) {
    static const char *const cases[][2] = {
        {TEST_SETS, "name a model"},
        {"basic --gallery faces/gallery.csv", "--probe"},
        {"--method ldsr" TEST_SETS, "--train or --data"},
        {"basic --set xi=1" TEST_SETS, "need --method"},
        {"basic --ranks 2.5" TEST_SETS, "whole numbers"},
        {"basic --false-match-rates 5" TEST_SETS, "shares such as"},
        {"basic --report no/r.html" TEST_SETS, "cannot write"},
        {"basic --report faces/probe.csv" TEST_SETS, "which is an input"},
        {"basic --gallery faces/gallery.csv --probe faces/sketch", "--probe-modality"},
        {"basic --gallery faces/gallery.csv --probe faces/nir --probe-modality x-ray", "x-ray"},
        {"basic --gallery faces/gallery.csv --probe faces/train.csv", "no probe's subject"},
        {"basic --data faces/gallery.csv", "several pictures of a person"},
        {"basic --method rtpp --data faces/bands-train.csv", "same bands"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_says(crossface(1, "eval --scores s.csv %s", cases[i][0]), cases[i][1]);
    g_autoptr(GDir) folder = g_dir_open(test_scratch_path("."), 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        ck_assert_str_eq(name, "faces");
}
END_TEST

void add_tests(TCase *tests) {
    add_drawn_faces(tests, 20);
    tcase_add_test(tests, a_method_scores_as_the_model_that_train_makes);
    tcase_add_test(tests, a_rate_with_too_few_pairs_is_unsupported);
    tcase_add_test(tests, refusals_are_misses_and_strangers_are_counted);
    tcase_add_test(tests, distractors_fill_the_gallery);
    tcase_add_test(tests, traced_pairs_are_pointed_out);
    tcase_add_test(tests, decisions_are_split_by_gallery_size_and_by_a_column);
    tcase_add_test(tests, random_splits_repeat_and_keep_modalities_apart);
    tcase_add_test(tests, bands_split_within_person_and_classify_sparsely);
    tcase_add_test(tests, a_sweep_trains_on_each_share);
    tcase_add_test(tests, names_stay_text_in_the_report_and_the_scores);
    tcase_add_test(tests, an_interruption_leaves_no_scores_behind);
    tcase_add_test(tests, one_file_cannot_be_both_outputs);
    tcase_add_test(tests, bad_input_names_its_cause_and_writes_nothing);
}
