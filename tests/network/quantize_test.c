#include "config.h"

#include "core/runtime/face/finder.h"
#include "core/runtime/feature/network_spec.h"
#include "core/runtime/linalg/matrix.h"
#include "core/runtime/network/formats/readers.h"
#include "core/runtime/network/quantize.h"
#include "tests/support/test.h"
#include "tests/tune/small_ir.h"

#include <stdio.h>

enum { MOST_OUTPUTS = 512, MOST_LAYERS = 64 };

static const CfNetworkInput plain = {.scale = {1, 1, 1}};

static CfNetwork *open_layers(const CfLayers *layers, const CfRange *ranges) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) onnx = cf_layers_to_onnx(layers, ranges);
    CfNetwork *network = cf_network_open(onnx, NULL, "cpu", &error);
    assert_ok(network);
    return network;
}

static float agreement(CfNetwork *first, CfNetwork *second, const CfNetworkInput *input,
                       const CfImage *image, size_t count) {
    g_autoptr(GError) error = NULL;
    float a[MOST_OUTPUTS], b[MOST_OUTPUTS];
    assert_ok(cf_network_embed(first, input, image, a, count, &error) &&
              cf_network_embed(second, input, image, b, count, &error));
    cf_normalize(a, count);
    cf_normalize(b, count);
    return cf_dot(a, b, count);
}

START_TEST(written_layers_compute_what_the_file_does) {
    g_autoptr(GError) error = NULL;
    g_auto(CfNetworkFiles) files = small_ir(true);
    g_autoptr(CfLayers) layers = cf_ir_layers(&files, &error);
    g_autoptr(CfNetwork) original = cf_network_open(files.graph, files.weights, "cpu", &error);
    assert_ok(layers && original);
    CfRange ranges[MOST_LAYERS];
    for (int i = 0; i < MOST_LAYERS; i++)
        ranges[i] = (CfRange){-6, 8};
    g_autoptr(CfNetwork) floats = open_layers(layers, NULL);
    g_autoptr(CfNetwork) integers = open_layers(layers, ranges);
    g_auto(CfImage) image = cf_image_new(SMALL_IR_SIDE, SMALL_IR_SIDE, 3);
    for (int i = 0; i < 3 * SMALL_IR_SIDE * SMALL_IR_SIDE; i++)
        image.pixels[i] = i * i / 7;
    ck_assert_float_gt(agreement(original, floats, &plain, &image, SMALL_IR_OUTPUTS), 0.99999f);
    float coarse = agreement(original, integers, &plain, &image, SMALL_IR_OUTPUTS);
    ck_assert_msg(coarse > 0.99f && coarse < 0.999999f, "%g", coarse);
}
END_TEST

/* Equal weights on the largest codes are the worst case for 16-bit sums. */
START_TEST(the_largest_products_do_not_saturate) {
    enum { CHANNELS = 16, SPREAD = 3 * CHANNELS, COUNT = SPREAD + CHANNELS * CHANNELS };
    float parameters[COUNT], out[4 * CHANNELS];
    for (int i = 0; i < COUNT; i++)
        parameters[i] = 1;
    CfLayer list[] = {
        {CF_LAYER_INPUT, 0, 0, 2, 2, 3},
        {CF_LAYER_CONVOLUTION, 0, 0, 2, 2, CHANNELS, 1, 1, 0, {0, SPREAD}},
        {CF_LAYER_CONVOLUTION, 1, 0, 2, 2, CHANNELS, 1, 1, 0, {SPREAD, COUNT - SPREAD}},
    };
    CfLayers layers = {G_N_ELEMENTS(list), list, COUNT, parameters, {1, 1, 1}};
    g_autoptr(CfNetwork) network = open_layers(&layers, &(CfRange){-100, 765});
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) white = cf_image_new(2, 2, 3);
    memset(white.pixels, 255, 12);
    assert_ok(cf_network_embed(network, &plain, &white, out, G_N_ELEMENTS(out), &error));
    ck_assert_float_eq_tol(out[0], CHANNELS * 765, 0.015f * CHANNELS * 765);
}
END_TEST

START_TEST(a_tuned_bin_that_is_not_finite_is_refused) {
    g_autoptr(GError) error = NULL;
    install_small_ir();
    CfFeature feature;
    assert_ok(cf_network_spec_read(NULL, &feature, &error));
    g_auto(CfNetworkFiles) files = small_ir(true);
    GByteArray *changed = g_bytes_unref_to_array(files.weights);
    changed->data[changed->len - 1] = 0x7e; /* the last 16-bit value becomes NaN */
    files.weights = g_byte_array_free_to_bytes(changed);
    assert_refused(cf_network_spec_open_bin(&feature.network, files.weights, NULL, &error),
                   CF_ERROR_BAD_MODEL, "not finite");
}
END_TEST

/* The reference values are from another implementation of the file, in float32. */
START_TEST(espressifs_network_gives_its_reference_output) {
    static const float expected[] = {0.0071f, 0.0276f, -0.2841f, 0.0643f, -0.1393f, 0.1232f};
    g_autoptr(GError) error = NULL;
    CfFeature feature;
    assert_ok(cf_network_spec_read("mobilefacenet", &feature, &error));
    g_autoptr(CfNetwork) network = cf_network_spec_open(&feature.network, "cpu", &error);
    g_auto(CfImage) image = cf_image_new(112, 112, 3);
    for (int i = 0; i < 112 * 112 * 3; i++)
        image.pixels[i] = 2 * (i / 3 % 112) + i / 3 / 112 + 40 * (i % 3);
    float out[512];
    assert_ok(network && cf_network_embed(network, &plain, &image, out, 512, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        ck_assert_float_eq_tol(out[i], expected[i], 2e-4f);
    ck_assert_float_eq_tol(cf_normalize(out, 512), 2.603f, 1e-3f);
}
END_TEST

static const char *const names[] = {"retail-0095", "mobilefacenet", "sface"};

START_TEST(built_in_networks_agree_with_float32_on_faces) {
    g_autoptr(GError) error = NULL;
    CfFeature feature;
    assert_ok(cf_network_spec_read(names[_i], &feature, &error));
    g_autoptr(CfNetwork) exact = cf_network_spec_open(&feature.network, "cpu", &error);
    g_autoptr(CfNetwork) quick = cf_network_spec_open(&feature.network, "auto", &error);
    g_autoptr(CfFinder) finder = cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, NULL, &error);
    assert_ok(exact && quick && finder);
    for (int person = 1; person <= 4; person++) {
        g_autofree char *name = g_strdup_printf("data/orl/s%d/1.pgm", person);
        g_autoptr(CfPicture) picture = cf_picture_read(test_shared_path(name), &error);
        g_auto(CfAligned) aligned = {0};
        g_auto(CfFaceView) view = {0};
        assert_ok(picture && cf_finder_find_one(finder, picture, true, &view, &error) &&
                  cf_feature_align(&feature, view.picture, &view.face, &aligned, &error));
        ck_assert_float_gt(agreement(exact, quick, &feature.network.input, &aligned.image,
                                     feature.network.outputs),
                           0.99f);
    }
}
END_TEST

void add_tests(TCase *tests) {
#ifndef HAVE_OPENVINO
    test_skip("this build has no OpenVINO");
#endif
    tcase_add_test(tests, written_layers_compute_what_the_file_does);
    tcase_add_test(tests, the_largest_products_do_not_saturate);
    tcase_add_test(tests, a_tuned_bin_that_is_not_finite_is_refused);
    if (g_file_test(test_shared_path("weights"), G_FILE_TEST_IS_DIR)) {
        test_require_shared();
        tcase_add_test(tests, espressifs_network_gives_its_reference_output);
        tcase_add_loop_test(tests, built_in_networks_agree_with_float32_on_faces, 0, 3);
    } else {
        puts("skipped: the built-in networks, which need ../shared");
    }
}
