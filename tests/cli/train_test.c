#include "core/runtime/model/model_file.h"
#include "tests/cli/program.h"

#define TRAIN "train faces/small.csv -o m --method "

/* Five people are enough wherever accuracy is not the point. */
static void write_small_set(void) {
    edit_manifest("faces/train.csv", "^.*subject-(?!00[1-5]).*\n", "", "faces/small.csv");
}

START_TEST(help_and_mistakes_in_the_command) {
    assert_says(crossface(0, "--version"), "crossface 0.");
    assert_says(crossface(0, "--help"), "calibrate");
    assert_says(crossface(0, "train --help"), "--features");
    assert_says(crossface(0, "methods"), "sigma=");
    assert_says(crossface(2, "trian"), "trian is not a command");
    assert_says(crossface(2, "train"), "needs MANIFEST|FOLDER");
    assert_says(crossface(2, "train a b"), "unexpected argument b");
    assert_says(crossface(2, "train a --colour"), "--colour");
    assert_says(crossface(0, "synth few --people 4 --captures 2"), "24 synthetic pictures");
}
END_TEST

START_TEST(a_trained_model_is_described_and_matches_other_people) {
    assert_says(crossface(0, "train faces/train.csv -o m --method ldsr --features intensity"),
                "held-out");
    const Reply *reply = crossface(0, "inspect m --json");
    assert_text(reply, "method", "ldsr");
    ck_assert(!reply_flag(reply, "contains_training_faces"));
    assert_says(crossface(0, "inspect m"), "photo, sketch, nir");
    reply = crossface(0, "eval m --gallery faces/gallery.csv --probe faces/probe.csv --json");
    ck_assert_double_gt(reply_number(reply, "rank1"), 0.6);
    ck_assert_double_gt(reply_number(reply, "auc"), 0.9);
}
END_TEST

START_TEST(settings_reach_the_learner_and_a_kernel_model_admits_its_faces) {
    assert_says(crossface(0, TRAIN "kdsr --set xi=0.5 --set sigma=1,2"), "xi 0.5");
    const Reply *reply = crossface(0, "inspect m");
    assert_says(reply, "contains its training faces");
    assert_says(reply, "tuned       sigma");
}
END_TEST

START_TEST(captures_train_a_model_of_bands) {
    assert_says(crossface(0, "train faces/bands-train.csv -o m --method rtpp"), "photo+nir");
    edit_manifest("faces/bands-probe.csv", "^nir/subject-040.*\n", "", "faces/one-band.csv");
    const Reply *reply =
        crossface(0, "eval m --gallery faces/bands-gallery.csv --probe faces/one-band.csv --json");
    ck_assert_double_gt(reply_number(reply, "rank1"), 0.6);
    ck_assert_ptr_nonnull(strstr(reply_text(reply, "results.0.refused.0.reason"), "nir"));
}
END_TEST

START_TEST(unusable_pictures_are_listed_and_training_goes_on) {
    edit_manifest("faces/small.csv", "^photo/subject-002/1.jpg", "gallery.csv", "faces/broken.csv");
    const Reply *reply = crossface(0, "train faces/broken.csv -o m --method ldsr");
    assert_says(reply, "not used: faces/gallery.csv");
    assert_says(reply, "1 of 30 pictures");
    assert_says(reply, "photo 9,");
}
END_TEST

START_TEST(bad_input_names_its_cause_and_leaves_the_old_model) {
    static const char *const cases[][2] = {
        {"train faces/train.csv", "-o MODEL"},
        {"train faces/train.csv -o no/m", "cannot write no/m"},
        {"train faces/train.csv -o faces", "not a regular file"},
        {"train faces/train.csv -o faces/train.csv", "which is an input"},
        {"train faces/photo/subject-001/1.jpg -o m", "is one picture"},
        {"train gone.csv -o m", "gone.csv"},
        {"train faces/missing.csv -o m", "line 3: cannot read faces/gone.jpg"},
        {"train faces/alone.csv -o m", "one person only"},
        {"train faces/no-nir.csv -o m --method ldsr", "none of the 10 nir pictures"},
        {"train faces -o m --method ldsr --detector none", "has no eye points"},
        {TRAIN "dsr", "ldsr"},
        {TRAIN "ldsr --features sift", "gradient"},
        {TRAIN "ldsr --set zeta=1", "zeta"},
        {TRAIN "ldsr --detector eye", "--detector"},
        {TRAIN "ldsr --set xi=0,001", "decimals with a point"},
        {TRAIN "ldsr --network own.json", "--features network"},
        {"inspect ./m", "./m"},
    };
    edit_manifest("faces/train.csv", "^sketch/subject-001/1", "gone", "faces/missing.csv");
    edit_manifest("faces/train.csv", ",subject-...,", ",same,", "faces/alone.csv");
    edit_manifest("faces/small.csv", "^nir/[^,]*", "train.csv", "faces/no-nir.csv");
    write_scratch("m", "old");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_says(crossface(1, "%s", cases[i][0]), cases[i][1]);
    g_autofree char *kept = read_scratch("m");
    ck_assert_str_eq(kept, "old");
}
END_TEST

START_TEST(a_modality_that_is_nearly_all_lost_stops_training_in_one_line) {
    edit_manifest("faces/train.csv", "^nir/(?!subject-001)[^,]*", "train.csv", "faces/few.csv");
    edit_manifest("faces/few.csv", "^(photo|sketch)/subject-(?!00[12]).*\n", "", "faces/few.csv");
    const Reply *reply = crossface(1, "train faces/few.csv -o m --method ldsr");
    assert_says(reply, "only 2 of the 40 nir pictures can be used; faces/train.csv: ");
    ck_assert_ptr_null(strstr(reply->body->str, "not used"));
}
END_TEST

#define TEST_OF(model)                                                                             \
    "eval " model " --gallery faces/gallery.csv --probe faces/probe-nir.csv --json"

START_TEST(a_model_with_too_few_people_to_calibrate_still_decides) {
    edit_manifest("faces/train.csv", "^.*subject-(?!00[123]).*\n", "", "faces/three.csv");
    crossface(0, "train faces/three.csv -o m --method ldsr");
    const Reply *reply = crossface(0, TEST_OF("m"));
    ck_assert(cJSON_IsNumber(reply_item(reply, "model_found")));
    ck_assert_double_le(reply_number(reply, "model_false_alarms"), 0.15);
}
END_TEST

START_TEST(training_pictures_neither_calibrate_nor_pass_for_a_test) {
    crossface(0, TRAIN "ldsr");
    edit_manifest("faces/small.csv", ",subject-", ",renamed-", "faces/renamed.csv");
    assert_says(crossface(1, "calibrate m faces/renamed.csv -o m"), "was trained on faces/");
    assert_says(crossface(0, "eval m --data faces/renamed.csv --repeats 1"), "flatters");
    edit_manifest("faces/probe.csv", "^.*subject-(?!02[12]).*\n", "", "faces/p.csv");
    const Reply *reply = crossface(0, "eval m --gallery faces/gallery.csv --probe faces/p.csv");
    ck_assert_ptr_null(strstr(reply->body->str, "flatters"));
}
END_TEST

START_TEST(calibration_keeps_the_id_and_what_the_site_lacks) {
    g_autofree char *id = g_strdup(reply_text(crossface(0, "inspect basic --json"), "id"));
    edit_manifest("faces/train.csv", "^sketch.*\n", "", "faces/site.csv");
    const Reply *reply = crossface(0, "calibrate basic faces/site.csv -o site");
    assert_says(reply, "fitted; extrapolated below 0.2%");
    assert_says(reply, "kept: no data");
    assert_text(crossface(0, "inspect site --json"), "id", id);
    reply = crossface(0, TEST_OF("site"));
    ck_assert_double_le(reply_number(reply, "model_false_alarms"), 0.15);
    ck_assert_double_gt(reply_number(reply, "model_found"), 0.2);
    g_autoptr(CfModel) before = cf_model_open(test_scratch_path("site"), NULL, NULL);

    edit_manifest("faces/train.csv", "^nir.*\n", "", "faces/site.csv");
    crossface(0, "calibrate site faces/site.csv -o site");
    g_autoptr(CfModel) after = cf_model_open(test_scratch_path("site"), NULL, NULL);
    int nir = cf_model_modality(after, "nir", NULL);
    ck_assert_double_gt(after->calibration[0][nir].pairs, 0);
    ck_assert_double_eq(after->calibration[0][nir].scale, before->calibration[0][nir].scale);
    assert_says(crossface(1, "calibrate site faces/gallery.csv -o site"), "too few");
}
END_TEST

void add_tests(TCase *tests) {
    add_drawn_faces(tests, 40);
    tcase_add_checked_fixture(tests, write_small_set, NULL);
    tcase_add_test(tests, help_and_mistakes_in_the_command);
    tcase_add_test(tests, a_trained_model_is_described_and_matches_other_people);
    tcase_add_test(tests, settings_reach_the_learner_and_a_kernel_model_admits_its_faces);
    tcase_add_test(tests, captures_train_a_model_of_bands);
    tcase_add_test(tests, unusable_pictures_are_listed_and_training_goes_on);
    tcase_add_test(tests, bad_input_names_its_cause_and_leaves_the_old_model);
    tcase_add_test(tests, a_modality_that_is_nearly_all_lost_stops_training_in_one_line);
    tcase_add_test(tests, a_model_with_too_few_people_to_calibrate_still_decides);
    tcase_add_test(tests, training_pictures_neither_calibrate_nor_pass_for_a_test);
    tcase_add_test(tests, calibration_keeps_the_id_and_what_the_site_lacks);
}
