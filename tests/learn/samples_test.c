#include "tests/learn/toy.h"

START_TEST(folds_keep_each_person_whole_and_follow_the_seed) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){11, 2, 1, true, 3, 0});
    size_t bytes = samples.features.rows * sizeof(int);
    g_autofree int *folds = cf_split_into_folds(&samples, 3, 1);
    g_autofree int *same = cf_split_into_folds(&samples, 3, 1);
    g_autofree int *other = cf_split_into_folds(&samples, 3, 2);
    ck_assert_mem_eq(folds, same, bytes);
    ck_assert_mem_ne(folds, other, bytes);
    for (int fold = 0; fold < 3; fold++) {
        g_auto(CfSamples) in = cf_samples_with(&samples, folds, fold);
        g_auto(CfSamples) out = cf_samples_without(&samples, folds, fold);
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
