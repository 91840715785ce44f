/* What embedding a crop loses on real photos, under the built-in model. It prints its figures. */
#include "core/runtime/model/model_file.h"
#include "core/trainer/data/source.h"
#include "server/gallery/crop.h"
#include "tests/support/test.h"

#include <stdio.h>

enum { PICTURES = 30 };

static const char *const MANIFESTS[] = {"data/cuhk-original/gallery.csv", "data/fs2k/gallery.csv",
                                        "data/rap3df/gallery.csv"};

/* The cosine between the picture's embedding and its crop's. Adds the crop's size to `bytes`. */
static float compare(const CfModel *model, const CfExtractor *extractor, const char *path,
                     bool other_detector, size_t *bytes) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfPicture) picture = cf_picture_read(path, &error);
    CfCapture capture = {.pictures = {picture}, .take_largest = true};
    g_auto(CfFaceView) view = {0};
    g_auto(CfMatrix) both = cf_matrix_new(2, model->dimension);
    assert_ok(picture && cf_extractor_locate(extractor, &capture, &view, &error));
    assert_ok(cf_model_embed(model, extractor, 0, &capture, &view, both.values, &error));
    CfRecipe recipe = model->recipe;
    if (other_detector) { /* which put the points elsewhere */
        recipe.detector = CF_DETECTOR_DLIB;
        for (int i = 0; i < CF_LANDMARKS; i++)
            view.face.points[i].y += view.face.width / 10;
    }
    g_autoptr(GBytes) crop = crop_make(&recipe, &capture, &view, &error);
    assert_ok(crop && crop_embed(crop, model, extractor, 0, cf_matrix_row(&both, 1), &error));
    *bytes += g_bytes_get_size(crop);
    return cf_dot(both.values, cf_matrix_row(&both, 1), model->dimension);
}

START_TEST(a_crop_embeds_like_its_picture) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = cf_model_open(NULL, NULL, &error);
    assert_ok(model);
    /* In float32, so that only the crop makes the difference. */
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, "cpu", &error);
    assert_ok(extractor);
    g_autoptr(CfManifest) manifest =
        cf_manifest_open(test_shared_path(MANIFESTS[_i]), NULL, &error);
    assert_ok(manifest);
    float sum = 0, least = 1;
    size_t bytes = 0;
    for (size_t i = 0; i < PICTURES; i++) {
        float cosine =
            compare(model, extractor, cf_manifest_entry(manifest, i)->path, false, &bytes);
        sum += cosine;
        least = MIN(least, cosine);
    }
    printf("%s: mean cosine %.4f, least %.4f, %zu bytes a crop\n", MANIFESTS[_i], sum / PICTURES,
           least, bytes / PICTURES);
    ck_assert_float_gt(sum / PICTURES, 0.995f);
    ck_assert_float_gt(least, 0.98f);
    ck_assert_float_gt(
        compare(model, extractor, cf_manifest_entry(manifest, 0)->path, true, &bytes), 0.95f);
}
END_TEST

void add_tests(TCase *tests) {
    test_require_many_faces();
    tcase_add_loop_test(tests, a_crop_embeds_like_its_picture, 0, G_N_ELEMENTS(MANIFESTS));
}
