/* Reading checkpoints and, with ../shared, the networks against their makers' logits. */
#include "config.h"

#include "core/runtime/face/liveness.h"
#include "core/runtime/network/formats/checkpoint.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>

/* A counter and the tensor [[1, 2]], whose storages follow in the other order. */
static const char CHECKPOINT[] = "\x80\x02\x8a\x01x.\x80\x02M\xe9\x03.\x80\x02}."
                                 "\x80\x02}(U\x08module.ncos\nsystem\n(U\x01"
                                 "7K\x01tQK\0)R"
                                 "U\x08module.wh\x01(U\x01"
                                 "5K\x02tQK\0K\x01K\x02\x86Ru."
                                 "\x80\x02](U\x01"
                                 "5U\x01"
                                 "7e."
                                 "\x02\0\0\0\0\0\0\0\0\0\x80\x3f\0\0\0\x40"
                                 "\x01\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0";
enum { CHECKPOINT_SIZE = sizeof CHECKPOINT - 1 };

START_TEST(a_checkpoint_is_read_whole_or_not_at_all) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) file = g_bytes_new(CHECKPOINT, CHECKPOINT_SIZE);
    g_autoptr(GHashTable) tensors = cf_checkpoint_read(file, "module.", &error);
    assert_ok(tensors);
    const CfTensor *tensor = g_hash_table_lookup(tensors, "w");
    ck_assert(g_hash_table_size(tensors) == 1 && tensor->rank == 2 && tensor->shape[1] == 2);
    float values[2];
    memcpy(values, tensor->values, sizeof values);
    ck_assert(values[0] == 1 && values[1] == 2);
    assert_refused(cf_minifasnet_convert(file, &error), CF_ERROR_BAD_MODEL, "layers");
    for (size_t size = 1; size < CHECKPOINT_SIZE; size++) {
        g_autoptr(GBytes) part = g_bytes_new(CHECKPOINT, size);
        assert_refused(cf_checkpoint_read(part, "module.", &error), CF_ERROR_BAD_MODEL, "whole");
    }
}
END_TEST

START_TEST(the_networks_give_their_makers_logits) {
    static const struct {
        const char *path;
        CfFace face;
        float logits[CF_LIVENESS_NETWORKS][CF_MINIFASNET_CLASSES];
    } CASES[] = {
        {"data/rap3df/photo/77ZOXVZR3D-0EO.png",
         {35, 37, 38, 38},
         {{-5.61f, 6.82f, -1.22f}, {-6.34f, 7.04f, -0.70f}}},
        {"data/rap3df/photo/0KPRV4MC31-6EF.png",
         {38, 56, 46, 46},
         {{-3.93f, 5.00f, -1.07f}, {-5.12f, 5.99f, -0.88f}}},
        {"data/rap3df/nir/0KPRV4MC31-9K9.png",
         {39, 50, 46, 46},
         {{-0.79f, 1.87f, -1.08f}, {2.28f, -2.89f, 0.61f}}},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(CfLiveness) judge = cf_liveness_new();
    assert_ok(cf_liveness_load(judge, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(CfPicture) picture = cf_picture_read(test_shared_path(CASES[i].path), &error);
        CfLivenessScore score;
        assert_ok(picture);
        CfFace face = CASES[i].face;
        memcpy(face.points, cf_mean_face,
               sizeof face.points); /* they say only that it is upright */
        g_auto(CfFaceView) view = cf_face_view_plain(picture, &face);
        assert_ok(cf_liveness_score(judge, &view, &score, &error));
        for (int n = 0; n < CF_LIVENESS_NETWORKS; n++)
            for (int c = 0; c < CF_MINIFASNET_CLASSES; c++) /* the makers resize in 8 bits */
                ck_assert_float_eq_tol(score.logits[n][c], CASES[i].logits[n][c], 0.4f);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_checkpoint_is_read_whole_or_not_at_all);
#ifdef HAVE_OPENVINO
    if (g_file_test(test_shared_path("weights"), G_FILE_TEST_IS_DIR)) {
        test_require_shared();
        tcase_add_test(tests, the_networks_give_their_makers_logits);
    }
#else
    (void)the_networks_give_their_makers_logits;
#endif
}
