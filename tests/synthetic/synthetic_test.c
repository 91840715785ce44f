#include "core/trainer/data/source.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/support/test.h"

#include <stdio.h>

START_TEST(equal_shots_give_equal_pictures_and_any_change_another) {
    const CfSyntheticShot shots[] = {{1, 2, 3, CF_SYNTHETIC_PHOTO},  {9, 2, 3, CF_SYNTHETIC_PHOTO},
                                     {1, 9, 3, CF_SYNTHETIC_PHOTO},  {1, 2, 9, CF_SYNTHETIC_PHOTO},
                                     {1, 2, 3, CF_SYNTHETIC_SKETCH}, {1, 2, 3, CF_SYNTHETIC_NIR}};
    g_autoptr(GBytes) first = cf_synthetic_jpeg(shots[0], NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shots); i++) {
        g_autoptr(GBytes) jpeg = cf_synthetic_jpeg(shots[i], NULL);
        ck_assert(g_bytes_equal(first, jpeg) == (i == 0));
    }
}
END_TEST

START_TEST(the_eye_points_lie_on_the_pupils_and_bands_are_registered) {
    CfPoint eyes[CF_SYNTHETIC_MODALITIES][2];
    for (int modality = 0; modality < CF_SYNTHETIC_MODALITIES; modality++) {
        g_auto(CfImage) image =
            cf_synthetic_draw((CfSyntheticShot){1, _i, 0, modality}, eyes[modality]);
        for (int eye = 0; eye < 2; eye++) {
            int place = (int)eyes[modality][eye].y * image.width + (int)eyes[modality][eye].x;
            ck_assert_int_lt(image.pixels[place * image.channels], 130);
        }
    }
    ck_assert_mem_eq(eyes[CF_SYNTHETIC_PHOTO], eyes[CF_SYNTHETIC_NIR], sizeof eyes[0]);
}
END_TEST

START_TEST(a_set_keeps_training_and_test_people_apart) {
    static const struct {
        const char *name, *first_subject;
        unsigned rows;
    } manifests[] = {{"train.csv", "subject-001", 12},      {"gallery.csv", "subject-003", 2},
                     {"probe.csv", "subject-003", 2},       {"probe-nir.csv", "subject-003", 2},
                     {"bands-train.csv", "subject-001", 8}, {"bands-probe.csv", "subject-003", 4}};
    g_autoptr(GError) error = NULL;
    assert_ok(cf_synthetic_write(test_scratch_path("."), (CfSyntheticSet){1, 4, 2}, NULL, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(manifests); i++) {
        g_autoptr(CfManifest) manifest =
            cf_manifest_open(test_scratch_path(manifests[i].name), NULL, &error);
        assert_ok(manifest);
        ck_assert_uint_eq(manifest->entries->len, manifests[i].rows);
        ck_assert_str_eq(cf_manifest_entry(manifest, 0)->subject, manifests[i].first_subject);
        ck_assert(cf_manifest_entry(manifest, 0)->has_eyes);
    }
}
END_TEST

START_TEST(a_set_never_replaces_other_files) {
    g_autoptr(GError) error = NULL;
    const char *folder = test_scratch_path(".");
    assert_refused(cf_synthetic_write(folder, (CfSyntheticSet){1, 3, 2}, NULL, &error),
                   CF_ERROR_INVALID, "4 people");
    assert_ok(g_file_set_contents(test_scratch_path("train.csv"), "mine", -1, &error));
    assert_refused(cf_synthetic_write(folder, (CfSyntheticSet){1, 4, 2}, NULL, &error),
                   CF_ERROR_CONFLICT, "train.csv");
    assert_ok(remove(test_scratch_path("train.csv")) == 0);
    for (int again = 0; again < 2; again++)
        assert_ok(cf_synthetic_write(folder, (CfSyntheticSet){1, 4, 2}, NULL, &error));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, equal_shots_give_equal_pictures_and_any_change_another);
    tcase_add_loop_test(tests, the_eye_points_lie_on_the_pupils_and_bands_are_registered, 0, 4);
    tcase_add_test(tests, a_set_keeps_training_and_test_people_apart);
    tcase_add_test(tests, a_set_never_replaces_other_files);
}
