#include "config.h"

#include "core/runtime/base/file.h"
#include "core/runtime/model/model_file.h"
#include "core/trainer/synthetic/synthetic.h"
#include "tests/network/graph.h"
#include "tests/support/test.h"

#define DESCRIPTION                                                                                \
    "[network]\nfile = own.onnx\nsize = 32\noutputs = 64\nchannels = RGB\n"                        \
    "mean = 127.5\nscale = 0.01, 0.02, 0.03\ntemplate = 10, 14, 21, 14\n"

/* Weights of 4 x 4 x 4 outputs, in the scratch folder. */
static void write_weights(float reach) {
    Graph graph = graph_start(32, 32);
    graph_node(&graph, "Conv", "strides=8,8",
               (int[]){graph_constant(&graph, "4 3 8 8", -reach, reach), 0});
    g_autoptr(GBytes) onnx = graph_finish(&graph);
    g_autoptr(GError) error = NULL;
    assert_ok(cf_file_write(test_scratch_path("own.onnx"), g_bytes_get_data(onnx, NULL),
                            g_bytes_get_size(onnx), &error));
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
}

static const char *describe(const char *name, const char *text) {
    g_autoptr(GError) error = NULL;
    assert_ok(cf_file_write(test_scratch_path(name), text, strlen(text), &error));
    return test_scratch_path(name);
}

START_TEST(a_described_network_makes_an_uncalibrated_built_in_model) {
    g_autoptr(GError) error = NULL;
    write_weights(1);
    g_autoptr(CfModel) named = cf_model_open(NULL, describe("own.conf", DESCRIPTION), &error);
    assert_ok(named);
    const CfNetworkSpec *spec = &named->recipe.blocks[1].network;
    ck_assert(!spec->input.bgr && spec->input.mean[2] == 127.5f && spec->input.scale[1] == 0.02f);
    ck_assert_uint_eq(named->dimension, 384 + 64);
    ck_assert(named->calibration[0][1].pairs == 0);

    g_autoptr(GString) from_windows = g_string_new("\xef\xbb\xbf" DESCRIPTION);
    g_string_replace(from_windows, "\n", " \r\n", 0);
    describe("embedding.conf", from_windows->str);
    g_autoptr(CfModel) found = cf_model_open(NULL, NULL, &error);
    assert_ok(found);
    ck_assert_str_eq(found->id, named->id);
}
END_TEST

static const char *const mistakes[][3] = {
    {"RGB", "grey", "'channels'"},
    {"size", "side", "unknown setting 'side'"},
    {"21, 14", "21", "'template'"},
    {"0.01, ", "", "'scale'"},
    {"64", "many", "'outputs'"},
    {"[network]", "[net]", "[network]"},
    {"own.onnx", "../own.onnx", "not a path"},
};

START_TEST(a_mistake_in_the_description_is_named) {
    g_autoptr(GError) error = NULL;
    write_weights(1);
    g_autoptr(GString) text = g_string_new(DESCRIPTION);
    g_string_replace(text, mistakes[_i][0], mistakes[_i][1], 1);
    assert_refused(cf_model_open(NULL, describe("own.conf", text->str), &error), CF_ERROR_INVALID,
                   mistakes[_i][2]);
}
END_TEST

START_TEST(other_weights_than_the_pinned_ones_are_refused) {
    g_autoptr(GError) error = NULL;
    write_weights(1);
    g_autoptr(CfModel) model = cf_model_open(NULL, describe("own.conf", DESCRIPTION), &error);
    assert_ok(model);
    write_weights(2);
    assert_refused(cf_extractor_open(&model->recipe, NULL, &error), CF_ERROR_BAD_MODEL, "SHA-256");
}
END_TEST

#ifdef HAVE_OPENVINO
static void embed(const CfModel *model, CfSyntheticShot shot, float *embedding) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfExtractor) extractor = cf_extractor_open(&model->recipe, NULL, &error);
    assert_ok(extractor);
    CfCapture capture = {.has_eyes = true};
    g_autoptr(CfPicture) picture = cf_picture_from_image(cf_synthetic_draw(shot, capture.eyes));
    capture.pictures[0] = picture;
    g_auto(CfFaceView) view = {0};
    assert_ok(cf_extractor_locate(extractor, &capture, &view, &error));
    assert_ok(cf_model_embed(model, extractor, shot.modality, &capture, &view, embedding, &error));
}

START_TEST(each_modality_has_its_own_share_of_the_network) {
    g_autoptr(GError) error = NULL;
    write_weights(1);
    g_autoptr(CfModel) model = cf_model_open(NULL, describe("own.conf", DESCRIPTION), &error);
    assert_ok(model);
    float photo[384 + 64], sketch[384 + 64];
    embed(model, (CfSyntheticShot){.modality = CF_SYNTHETIC_PHOTO}, photo);
    embed(model, (CfSyntheticShot){.modality = CF_SYNTHETIC_SKETCH}, sketch);
    ck_assert_float_eq_tol(cf_dot(photo, photo, 384 + 64), 1, 1e-5);
    ck_assert_float_gt(cf_dot(photo + 384, photo + 384, 64), 0.8);
    ck_assert_float_lt(cf_dot(sketch + 384, sketch + 384, 64), 0.5);
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_described_network_makes_an_uncalibrated_built_in_model);
    tcase_add_loop_test(tests, a_mistake_in_the_description_is_named, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, other_weights_than_the_pinned_ones_are_refused);
#ifdef HAVE_OPENVINO
    tcase_add_test(tests, each_modality_has_its_own_share_of_the_network);
#endif
}
