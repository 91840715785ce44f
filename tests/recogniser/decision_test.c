#include "core/runtime/model/built_in.h"
#include "core/runtime/recogniser/decision.h"
#include "tests/support/test.h"

#include <math.h>

enum { PHOTO, SKETCH, NIR };

static double normal(GRand *random) {
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Calibrated for photo with photo, and for sketch with photo and with sketch. */
static CfModel *calibrated_model(void) {
    CfModel *model = cf_model_new("calibrated", &(CfRecipe){0});
    cf_model_add_modality(model, "photo", &(CfProjection){0});
    cf_model_add_modality(model, "sketch", &(CfProjection){0});
    cf_model_add_modality(model, "nir", &(CfProjection){0});
    model->dimension = 256;
    model->calibration[PHOTO][PHOTO] = model->calibration[SKETCH][PHOTO] =
        cf_calibration_of_moments(50000, 0.1, 0.05);
    model->calibration[SKETCH][SKETCH] = cf_calibration_of_moments(50000, 0.4, 0.05);
    return model;
}

typedef struct {
    CfCohortScore scores[CF_MAX_COHORT];
    size_t count;
} Crowd;

static void add_to(Crowd *crowd, size_t count, CfCohortScore centre, GRand *random) {
    for (; count; count--) {
        crowd->scores[crowd->count] = centre;
        crowd->scores[crowd->count++].score = tanh(centre.score + 0.05 * normal(random));
    }
}

static CfImpostors impostors_in(const CfModel *model, int probe, Crowd *crowd) {
    return cf_impostors_of(model, probe, (CfDrift){0}, (CfCohort){crowd->scores, crowd->count},
                           crowd->count + 1);
}

static double threshold_in(const CfModel *model, Crowd *crowd, int modality) {
    CfImpostors impostors = impostors_in(model, SKETCH, crowd);
    return cf_threshold(&impostors, &(CfComparison){.modality = modality}, 0.01).score;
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

START_TEST(a_fit_gives_back_the_moments) {
    enum { PAIRS = 50000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree float *scores = g_new(float, PAIRS);
    for (int i = 0; i < PAIRS; i++)
        scores[i] = tanh(0.3 + 0.1 * normal(random));
    CfCalibration fit = cf_calibration_fit(scores, PAIRS);
    double mean = 0, deviation = 0;
    cf_calibration_moments(&fit, &mean, &deviation);
    ck_assert_double_eq_tol(mean, 0.3, 0.03);
    ck_assert_double_eq_tol(deviation, 0.1, 0.012);
    ck_assert_double_eq(cf_calibration_fit(scores, 30).pairs, 0);
}
END_TEST

/* Strangers score as calibrated, far below or far above; NIR has no calibration. */
START_TEST(any_gallery_keeps_strangers_out_and_finds_its_people) {
    enum { SEARCHES = 1000 };
    static const size_t sizes[] = {5, 50, 400};
    static const float centres[] = {0.1f, -0.2f, 0.5f};
    size_t size = sizes[_i % 3];
    float centre = centres[_i / 3 % 3];
    int probe = _i < 9 ? PHOTO : NIR, alarms = 0, found = 0;
    g_autoptr(CfModel) model = calibrated_model();
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int search = 0; search < SEARCHES; search++) {
        Crowd crowd = {.count = 0};
        add_to(&crowd, size, (CfCohortScore){centre, PHOTO, true}, random);
        CfComparison best = {crowd.scores[--crowd.count].score}, own = {tanh(centre + 0.8)};
        for (size_t i = 0; i < crowd.count; i++) {
            float higher = MAX(best.score, crowd.scores[i].score);
            crowd.scores[i].score = MIN(best.score, crowd.scores[i].score);
            best.score = higher;
        }
        CfImpostors impostors = impostors_in(model, probe, &crowd);
        alarms += cf_false_match_chance(&impostors, &best) <= 0.01;
        found += cf_false_match_chance(&impostors, &own) <= 0.01;
    }
    ck_assert_int_le(alarms, 0.015 * SEARCHES);
    ck_assert_int_ge(found, 0.95 * SEARCHES);
}
END_TEST

START_TEST(the_chance_at_the_threshold_is_the_rate) {
    g_autoptr(CfModel) model = calibrated_model();
    double rate = pow(10, -_i) / 5, previous = -1;
    for (size_t compared = 1; compared <= 1000000; compared *= 100) {
        CfDrift drift = {.faults = {_i % 2 * 0.25f}};
        CfImpostors impostors = cf_impostors_of(model, PHOTO, drift, (CfCohort){0}, compared);
        CfComparison comparison = {.drift = drift};
        CfThreshold threshold = cf_threshold(&impostors, &comparison, rate);
        comparison.score = threshold.score;
        ck_assert_double_eq_tol(cf_false_match_chance(&impostors, &comparison) / rate, 1, 0.01);
        ck_assert_double_gt(threshold.score, previous);
        ck_assert(threshold.extrapolated == (rate / compared < 3 / 50000.));
        previous = threshold.score;
    }
}
END_TEST

START_TEST(a_second_name_or_another_modality_hardly_moves_a_threshold) {
    g_autoptr(CfModel) model = calibrated_model();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Crowd crowd = {.count = 0};
    add_to(&crowd, 8, (CfCohortScore){0.1f, PHOTO, true}, random);
    double usual = threshold_in(model, &crowd, PHOTO);
    add_to(&crowd, 2, (CfCohortScore){0.9f, PHOTO, true}, random);
    add_to(&crowd, 3, (CfCohortScore){0.4f, SKETCH, true}, random);
    ck_assert_double_eq_tol(threshold_in(model, &crowd, PHOTO), usual, 0.02);
    ck_assert_double_gt(threshold_in(model, &crowd, SKETCH), 0.5);
}
END_TEST

START_TEST(a_like_minority_raises_the_threshold_and_more_so_under_a_filter) {
    g_autoptr(CfModel) model = calibrated_model();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Crowd crowd = {.count = 0};
    add_to(&crowd, 400, (CfCohortScore){0.1f, PHOTO, true}, random);
    double usual = threshold_in(model, &crowd, PHOTO);
    add_to(&crowd, 30, (CfCohortScore){0.3f, PHOTO, true}, random);
    double mixed = threshold_in(model, &crowd, PHOTO);
    ck_assert_double_gt(mixed, usual + 0.1);
    for (size_t i = 0; i < 400; i++)
        crowd.scores[i].searched = false;
    ck_assert_double_gt(threshold_in(model, &crowd, PHOTO), mixed + 0.05);
}
END_TEST

START_TEST(the_order_of_a_cohort_does_not_matter) {
    g_autoptr(CfModel) model = calibrated_model();
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    Crowd crowd = {.count = 0}, reversed = {.count = 500};
    add_to(&crowd, 500, (CfCohortScore){0.2f, PHOTO, true}, random);
    for (size_t i = 0; i < 500; i++)
        reversed.scores[i] = crowd.scores[499 - i];
    ck_assert_double_eq(threshold_in(model, &crowd, PHOTO), threshold_in(model, &reversed, PHOTO));
}
END_TEST

enum { VALUES = 1280 };

/* A stranger's embedding: the axis of blurred faces, plus as much noise again. */
static CfDrift blurred_stranger(const CfModel *model, GRand *random, float values[VALUES]) {
    const float *blur = cf_matrix_row(&model->drift_axes, CF_POPULATION_AXES);
    for (int i = 0; i < VALUES; i++)
        values[i] = blur[i] + normal(random) / sqrtf(VALUES);
    cf_normalize(values, VALUES);
    return cf_drift_of(model, values);
}

START_TEST(a_shared_fault_is_no_evidence) {
    g_autoptr(CfModel) model = cf_built_in_model(NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    float first[VALUES], second[VALUES];
    CfImpostors impostors =
        cf_impostors_of(model, PHOTO, blurred_stranger(model, random, first), (CfCohort){0}, 1);
    CfComparison poor = {.drift = blurred_stranger(model, random, second)};
    poor.score = cf_dot(first, second, VALUES);
    ck_assert_double_gt(cf_false_match_chance(&impostors, &poor), 0.5);
    ck_assert_double_lt(cf_false_match_chance(&impostors, &(CfComparison){poor.score}), 0.001);
    g_autoptr(CfModel) other = calibrated_model();
    ck_assert_float_eq(cf_drift_of(other, first).faults[1], 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, selection_finds_the_ranked_score_among_ties, 0, 8);
    tcase_add_test(tests, a_fit_gives_back_the_moments);
    tcase_add_loop_test(tests, any_gallery_keeps_strangers_out_and_finds_its_people, 0, 18);
    tcase_add_loop_test(tests, the_chance_at_the_threshold_is_the_rate, 0, 5);
    tcase_add_test(tests, a_second_name_or_another_modality_hardly_moves_a_threshold);
    tcase_add_test(tests, a_like_minority_raises_the_threshold_and_more_so_under_a_filter);
    tcase_add_loop_test(tests, the_order_of_a_cohort_does_not_matter, 0, 4);
    tcase_add_test(tests, a_shared_fault_is_no_evidence);
}
