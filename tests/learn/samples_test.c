#include "core/trainer/learn/cross_validation.h"
#include "tests/learn/toy.h"

START_TEST(folds_keep_each_person_whole_and_follow_the_seed) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){11, 2, 1, true, 3, 0});
    size_t bytes = samples.subject_count * sizeof(bool);
    g_auto(CfFold) second_round = cf_fold_new(&samples, (CfFoldPlan){3, 6, 1}, 3);
    g_auto(CfFold) same = cf_fold_new(&samples, (CfFoldPlan){3, 3, 2}, 0);
    g_auto(CfFold) other = cf_fold_new(&samples, (CfFoldPlan){3, 3, 1}, 0);
    ck_assert_mem_eq(second_round.held_out, same.held_out, bytes);
    ck_assert_mem_ne(same.held_out, other.held_out, bytes);
    for (int fold = 0; fold < 3; fold++) {
        g_auto(CfFold) sides = cf_fold_new(&samples, (CfFoldPlan){3, 3, 1}, fold);
        g_auto(CfSamples) in = cf_fold_samples(&sides, CF_FOLD_HELD_OUT, &samples);
        g_auto(CfSamples) out = cf_fold_samples(&sides, CF_FOLD_TRAINING, &samples);
        ck_assert_int_eq(cf_samples_people(&in), fold < 2 ? 4 : 3);
        ck_assert_int_eq(cf_samples_people(&in) + cf_samples_people(&out), 11);
        ck_assert_uint_eq(in.features.rows + out.features.rows, samples.features.rows);
    }
}
END_TEST

START_TEST(a_split_by_person_leaves_someone_on_each_side) {
    const double shares[] = {0, 0.3, 1};
    const int trained[] = {1, 3, 9};
    g_auto(CfSamples) samples = toy_samples((ToyShape){10, 2, 2, false, 3, 0});
    g_autofree int *labels = cf_split_by_person(&samples, shares[_i], 1);
    g_auto(CfSamples) training = cf_samples_with(&samples, labels, CF_SPLIT_TRAIN);
    ck_assert_int_eq(cf_samples_people(&training), trained[_i]);
    ck_assert_uint_eq(training.features.rows, 4 * trained[_i]);
}
END_TEST

START_TEST(a_split_within_person_divides_each_modality) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){3, 2, 1, true, 3, 0});
    g_autofree int *labels = cf_split_within_person(&samples, 0.9, 1);
    g_auto(CfSamples) training = cf_samples_with(&samples, labels, CF_SPLIT_TRAIN);
    g_autofree int *sizes = cf_class_sizes(&training);
    ck_assert_mem_eq(sizes, ((int[]){2, 2, 4}), 3 * sizeof(int));
    ck_assert_uint_eq(cf_samples_in_modality(&training, 1), 4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, folds_keep_each_person_whole_and_follow_the_seed);
    tcase_add_loop_test(tests, a_split_by_person_leaves_someone_on_each_side, 0, 3);
    tcase_add_test(tests, a_split_within_person_divides_each_modality);
}
