/* Each revision of the preprocessing goes on giving the features that it gave. If this fails, a
 * change has moved the embeddings of stored models away from their templates: raise
 * CF_PREPROCESSING, make the change only from that revision on, and add its row. Never edit a row.
 */
#include "config.h"

#include "core/runtime/feature/presets.h"
#include "core/runtime/model/layout.h"
#include "core/runtime/model/model_file.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/learn/toy.h"
#include "tests/tune/small_ir.h"

enum { PLAIN, SMALL, DARK, RULED, DOTTED, COMBED, TINTED, CASES };
enum { BLOCKS = CF_FEATURE_KINDS };

/* Each block's product with a fixed random vector. LBP counts comparisons of near-equal values, so
 * it varies most between processors. */
static const float fingerprints[CF_PREPROCESSING + 1][CASES][BLOCKS] = {
    {{-0.897f, -0.667f, -0.516f, 0.439f},
     {-0.456f, -1.096f, -0.356f, 0.321f},
     {-0.452f, -0.838f, -0.417f, 0.369f},
     {-0.893f, -0.659f, -0.380f, 0.341f},
     {-0.912f, 0.014f, 0.177f, 0.333f},
     {-0.524f, -0.661f, -1.149f, 0.278f},
     {-0.513f, -0.831f, -0.494f, 0.394f}},
    {{-0.897f, -0.667f, -0.516f, 0.439f},
     {-0.456f, -1.096f, -0.356f, 0.321f},
     {-0.452f, -0.838f, -0.417f, 0.369f},
     {-0.893f, -0.700f, -0.421f, 0.339f},
     {-0.887f, -0.633f, -0.397f, 0.342f},
     {-0.503f, -0.982f, -0.437f, 0.294f},
     {-0.513f, -0.831f, -0.494f, 0.408f}},
};

static CfPicture *tinted(CfImage grey) {
    CfImage rgb = cf_image_new(grey.width, grey.height, 3);
    for (int i = 0; i < 3 * grey.width * grey.height; i++)
        rgb.pixels[i] = grey.pixels[i / 3] / (i % 3 == 1 ? 2 : 1);
    cf_image_clear(&grey);
    return cf_picture_from_image(rgb);
}

static CfPicture *picture_for(int kind, CfPoint eyes[2]) {
    static const CfSyntheticModality modalities[CASES] = {
        CF_SYNTHETIC_PHOTO,  CF_SYNTHETIC_NIR, CF_SYNTHETIC_NIR, CF_SYNTHETIC_SKETCH,
        CF_SYNTHETIC_SKETCH, CF_SYNTHETIC_NIR, CF_SYNTHETIC_NIR};
    CfImage image = cf_synthetic_draw((CfSyntheticShot){.modality = modalities[kind]}, eyes);
    for (int i = 0; i < image.width * image.height * image.channels; i++)
        if (kind == DARK)
            image.pixels[i] /= 10;
        else if (kind == RULED && i / image.width % 11 == 0)
            image.pixels[i] -= image.pixels[i] / 3;
        else if (kind == DOTTED && i / image.width % 9 < 2 && i % image.width % 9 < 2)
            image.pixels[i] /= 2;
        else if (kind == COMBED && i / image.width % 2 && i % image.width + 12 < image.width)
            image.pixels[i] = image.pixels[i + 12];
    return kind == TINTED ? tinted(image) : cf_picture_from_image(image);
}

static CfRecipe every_feature(int revision) {
    g_autoptr(GError) error = NULL;
    CfRecipe recipe = {.preprocessing = revision, .block_count = BLOCKS};
    for (int b = 0; b < BLOCKS; b++)
        assert_ok(cf_feature_named(cf_feature_names[b], NULL, &recipe.blocks[b], &error));
    return recipe;
}

/* Until the small network's crop enlarges it. */
static CfPicture *shrunk(CfPicture *picture, CfPoint eyes[2]) {
    enum { FACTOR = 9 };
    CfImage small = cf_image_new(CF_SYNTHETIC_WIDTH / FACTOR, CF_SYNTHETIC_HEIGHT / FACTOR, 1);
    ck_assert(cf_picture_warp(picture, (CfSimilarity){FACTOR}, &small, NULL));
    for (int i = 0; i < 2; i++)
        eyes[i] = (CfPoint){eyes[i].x / FACTOR, eyes[i].y / FACTOR};
    cf_picture_free(picture);
    return cf_picture_from_image(small);
}

START_TEST(every_revision_keeps_its_features) {
    g_autoptr(GError) error = NULL;
    int revision = _i / CASES, kind = _i % CASES;
    install_small_ir();
    CfRecipe recipe = every_feature(revision);
    CfCapture capture = {.has_eyes = true};
    g_autoptr(CfPicture) picture = picture_for(kind, capture.eyes);
    capture.pictures[0] = picture = kind == SMALL ? shrunk(picture, capture.eyes) : picture;
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&recipe, "cpu", &error);
    g_auto(CfMatrix) features = cf_matrix_new(1, cf_recipe_length(&recipe));
    g_auto(CfMatrix) random = toy_matrix(1, features.columns, 1);
    g_auto(CfFaceView) view = {0};
    assert_ok(extractor && cf_extractor_locate(extractor, &capture, &view, &error) &&
              cf_extractor_measure(extractor, "photo", &capture, &view, features.values, &error));
    for (size_t b = 0, at = 0; b < BLOCKS; at += cf_feature_length(&recipe.blocks[b++])) {
        float found =
            cf_dot(features.values + at, random.values + at, cf_feature_length(&recipe.blocks[b]));
        ck_assert_float_eq_tol(found, fingerprints[revision][kind][b],
                               b == CF_FEATURE_LBP ? 0.03f : 0.004f);
    }
}
END_TEST

START_TEST(the_revision_is_in_the_id_and_a_later_one_is_refused) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfModel) model = cf_model_open("basic", NULL, &error);
    g_autofree char *before = g_strdup(model->id);
    model->recipe.preprocessing = CF_PREPROCESSING + 1;
    assert_ok(cf_model_seal(model, &error));
    ck_assert_str_ne(model->id, before);
    g_autoptr(GBytes) file = cf_model_encode(model);
    assert_refused(cf_model_decode(file, &error), CF_ERROR_BAD_MODEL, "upgrade Crossface");
}
END_TEST

void add_tests(TCase *tests) {
#ifdef HAVE_OPENVINO
    tcase_add_loop_test(tests, every_revision_keeps_its_features, 0,
                        (CF_PREPROCESSING + 1) * CASES);
#else
    (void)every_revision_keeps_its_features;
#endif
    tcase_add_test(tests, the_revision_is_in_the_id_and_a_later_one_is_refused);
}
