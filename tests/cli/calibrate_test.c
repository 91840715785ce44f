/* A user's own network beside the built-in ones or in their place, and what calibrate gives it. */
#include "config.h"

#include "core/runtime/model/model_file.h"
#include "core/runtime/recogniser/decision.h"
#include "tests/cli/program.h"
#include "tests/tune/small_ir.h"

enum { PHOTO, SKETCH, NIR };

static CfModel *open_model(const char *name, const char *networks) {
    g_autoptr(GError) error = NULL;
    CfModel *model = cf_model_open(name, networks, &error);
    assert_ok(model);
    return model;
}

static double strangers_score(const CfModel *model) {
    double mean, deviation;
    cf_calibration_moments(&model->calibration[PHOTO][PHOTO], &mean, &deviation);
    return tanh(mean);
}

/* Photos of all 50 people, and the other pictures of half of them. */
static void write_site(void) {
    install_small_ir();
    g_autofree char *first = read_scratch("faces/train.csv");
    g_autofree char *second = read_scratch("faces/gallery.csv");
    g_autofree char *both = g_strconcat(first, strchr(second, '\n') + 1, NULL);
    write_scratch("faces/site.csv", both);
}

START_TEST(calibrate_gives_a_network_what_the_built_in_ones_have) {
    g_autoptr(GError) error = NULL;
    write_site();
    g_autoptr(CfModel) raw = open_model("built-in", NULL);
    ck_assert(cf_model_block_is_raw(raw, 1) && !raw->drift_axes.rows);
    assert_says(crossface(0, "inspect built-in"), "small.xml is not calibrated");
    assert_says(crossface(0, "calibrate built-in faces/site.csv -o m"), "has a new id");
    g_autoptr(CfModel) model = open_model(test_scratch_path("m"), NULL);
    ck_assert(!cf_model_block_is_raw(model, 1));
    ck_assert_uint_eq(model->modalities[SKETCH].parts[1].projection.style.rows, 3);
    ck_assert_uint_eq(model->modalities[NIR].parts[1].projection.mean.columns, SMALL_IR_OUTPUTS);
    ck_assert_double_gt(model->calibration[PHOTO][PHOTO].pairs, 1000);
    const float *last = cf_matrix_row(&model->drift_axes, CF_DRIFT_AXES - 1);
    ck_assert_float_eq_tol(cf_dot(last, last, model->dimension), 1, 1e-4);
    ck_assert_float_eq_tol(cf_dot(last, model->drift_axes.values, model->dimension), 0, 1e-3);

    /* Raw, this network gives every face nearly the same vector. */
    assert_ok(cf_model_save(raw, test_scratch_path("raw"), &error));
    crossface(0, "calibrate raw faces/train.csv -o raw");
    g_autoptr(CfModel) uncentred = open_model(test_scratch_path("raw"), NULL);
    ck_assert_double_lt(strangers_score(model), strangers_score(uncentred) / 2);
}
END_TEST

/* People may be enrolled with a file, so it stays as it embeds. */
START_TEST(a_file_keeps_its_id_and_few_people_give_no_axes) {
    g_autoptr(GError) error = NULL;
    install_small_ir();
    g_autoptr(CfModel) raw = open_model("built-in", NULL);
    assert_ok(cf_model_save(raw, test_scratch_path("m"), &error));
    const Reply *reply = crossface(0, "calibrate m faces/train.csv -o m");
    assert_says(reply, "needs photos of 50 people");
    assert_says(reply, raw->id);
}
END_TEST

/* Only descriptions are read, so the built-in networks' files are not needed. */
START_TEST(a_joined_network_leaves_the_model_its_priors_and_axes) {
    install_small_ir();
    g_autofree char *list = g_strconcat("built-in, ", test_scratch_path("embedding.conf"), NULL);
    g_autoptr(CfModel) three = open_model("built-in", "built-in");
    g_autoptr(CfModel) four = open_model("built-in", list);
    ck_assert_uint_le(three->dimension, 1280);
    ck_assert_uint_eq(four->dimension, three->dimension + SMALL_IR_OUTPUTS);
    ck_assert_uint_eq(four->drift_axes.columns, four->dimension);
    ck_assert_uint_gt(four->modalities[SKETCH].parts[2].projection.style.rows, 0);
    for (int m = PHOTO; m <= NIR; m++) {
        ck_assert_double_gt(four->calibration[PHOTO][m].pairs, 0);
        ck_assert_double_gt(cf_pair_threshold(four, m, PHOTO, 0.001),
                            cf_pair_threshold(three, m, PHOTO, 0.001));
    }
}
END_TEST

START_TEST(a_mistake_in_the_list_of_networks_is_named) {
    assert_says(crossface(1, "inspect built-in --network built-in,sface"), "sface twice");
    assert_says(crossface(1, "inspect built-in --network sface,"), "an empty name");
    assert_says(crossface(1, "inspect built-in --network sface,mobile"), "mobile");
    assert_says(crossface(0, "inspect built-in --network 'SFace, mobilefacenet'"), "1024 values");
}
END_TEST

void add_tests(TCase *tests) {
#ifndef HAVE_OPENVINO
    test_skip("needs OpenVINO");
#endif
    add_drawn_faces(tests, 50);
    tcase_add_test(tests, calibrate_gives_a_network_what_the_built_in_ones_have);
    tcase_add_test(tests, a_file_keeps_its_id_and_few_people_give_no_axes);
    tcase_add_test(tests, a_joined_network_leaves_the_model_its_priors_and_axes);
    tcase_add_test(tests, a_mistake_in_the_list_of_networks_is_named);
}
