#include "core/model/decision.h"
#include "tests/support/test.h"

#include <math.h>

enum { PHOTO, SKETCH, NIR };

static float *normal_scores(size_t count, double mean, double spread, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    float *scores = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        scores[i] = mean + spread * sqrt(-2 * log(1 - g_rand_double(random))) *
                               cos(2 * G_PI * g_rand_double(random));
    return scores;
}

/* Calibrated for photo with photo, and for sketch with photo and with sketch. */
static CfModel *calibrated_model(size_t pairs) {
    CfModel *model = cf_model_new("calibrated", &(CfRecipe){0});
    cf_model_add_modality(model, "photo", &(CfProjection){0});
    cf_model_add_modality(model, "sketch", &(CfProjection){0});
    cf_model_add_modality(model, "nir", &(CfProjection){0});
    g_autofree float *across = normal_scores(pairs, 0.1, 0.05, 1);
    g_autofree float *within = normal_scores(pairs, 0.4, 0.05, 2);
    model->calibration[PHOTO][PHOTO] = model->calibration[SKETCH][PHOTO] =
        cf_calibration_fit(across, pairs);
    model->calibration[SKETCH][SKETCH] = cf_calibration_fit(within, pairs);
    return model;
}

static CfDecision decide(const CfModel *model, int probe, size_t photos, size_t sketches,
                         double rate) {
    return cf_decide(model, probe, (size_t[CF_MAX_MODALITIES]){photos, sketches}, rate);
}

START_TEST(selection_finds_the_ranked_score_among_ties) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    float scores[100];
    size_t count = g_rand_int_range(random, 1, G_N_ELEMENTS(scores) + 1);
    for (size_t i = 0; i < count; i++)
        scores[i] = g_rand_int_range(random, 0, 1 + 5 * _i);
    for (size_t rank = 0; rank < count; rank++) {
        float found = cf_score_exceeded_by(scores, count, (rank + 0.5) / count);
        size_t above = 0, not_below = 0;
        for (size_t i = 0; i < count; i++) {
            above += scores[i] > found;
            not_below += scores[i] >= found;
        }
        ck_assert(above <= rank && rank < not_below);
    }
}
END_TEST

START_TEST(fresh_strangers_pass_at_no_more_than_the_rate_asked) {
    enum { STRANGERS = 400000 };
    g_autoptr(CfModel) model = calibrated_model(_i ? 50000 : 2000);
    CfDecision decision = decide(model, SKETCH, 1, 0, 0.001);
    g_autofree float *scores = normal_scores(STRANGERS, 0.1, 0.05, 9);
    double passed = 0;
    for (int i = 0; i < STRANGERS; i++)
        passed += scores[i] > decision.threshold;
    ck_assert_double_lt(passed / STRANGERS, 0.001);
    ck_assert_double_gt(passed / STRANGERS, 0.0001);
    ck_assert(decision.decided && decision.extrapolated == !_i);
}
END_TEST

START_TEST(the_threshold_follows_the_templates_compared) {
    g_autoptr(CfModel) model = calibrated_model(50000);
    double hundred = decide(model, SKETCH, 100, 0, 0.01).threshold;
    ck_assert_double_eq_tol(hundred, decide(model, SKETCH, 1, 0, 0.0001).threshold, 1e-5);
    ck_assert_double_gt(decide(model, SKETCH, 1000000, 0, 0.01).threshold, hundred + 0.05);
    ck_assert(decide(model, SKETCH, 1000000, 0, 0.01).extrapolated);
    ck_assert_double_gt(decide(model, SKETCH, 100, 1, 0.01).threshold, 0.5);
}
END_TEST

START_TEST(without_evidence_there_is_a_reason_and_no_decision) {
    g_autoptr(CfModel) model = calibrated_model(2000);
    CfDecision uncalibrated = decide(model, NIR, 10, 0, 0.01),
               empty = decide(model, PHOTO, 0, 0, 0.01);
    ck_assert(!uncalibrated.decided && strstr(uncalibrated.reason, "crossface calibrate"));
    ck_assert(!empty.decided && strstr(empty.reason, "no templates"));
    g_autoptr(CfModel) scant = calibrated_model(30);
    ck_assert(!decide(scant, PHOTO, 10, 0, 0.01).decided);
}
END_TEST

START_TEST(the_gallery_only_raises_a_threshold_and_only_for_photos) {
    g_autoptr(CfModel) model = calibrated_model(2000);
    g_autofree float *alike = normal_scores(1000, 0.5, 0.05, 3);
    g_autofree float *unalike = normal_scores(1000, -0.2, 0.05, 4);
    CfDecision usual = decide(model, PHOTO, 1000, 0, 0.01), decision = usual;
    cf_decide_with_gallery(model, PHOTO, unalike, 1000, 1000, 0.01, &decision);
    cf_decide_with_gallery(model, SKETCH, alike, 1000, 1000, 0.01, &decision);
    ck_assert_double_eq(decision.threshold, usual.threshold);
    cf_decide_with_gallery(model, PHOTO, alike, 1000, 1000, 0.01, &decision);
    ck_assert_double_gt(decision.threshold, 0.7);

    decision = (CfDecision){.reason = "uncalibrated"};
    cf_decide_with_gallery(model, PHOTO, unalike, 1000, 1000, 0.01, &decision);
    ck_assert(decision.decided && !decision.reason);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, selection_finds_the_ranked_score_among_ties, 0, 8);
    tcase_add_loop_test(tests, fresh_strangers_pass_at_no_more_than_the_rate_asked, 0, 2);
    tcase_add_test(tests, the_threshold_follows_the_templates_compared);
    tcase_add_test(tests, without_evidence_there_is_a_reason_and_no_decision);
    tcase_add_test(tests, the_gallery_only_raises_a_threshold_and_only_for_photos);
}
