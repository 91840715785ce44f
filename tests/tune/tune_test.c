/* The passes against finite differences and against OpenVINO, and the tuner's loop. */
#include "config.h"

#include "core/runtime/base/thread_pool.h"
#include "core/runtime/network/formats/readers.h"
#include "core/trainer/synthetic/synthetic.h"
#include "core/trainer/tune/augment.h"
#include "core/trainer/tune/loss.h"
#include "core/trainer/tune/pass.h"
#include "core/trainer/tune/product.h"
#include "core/trainer/tune/tuner.h"
#include "tests/learn/toy.h"
#include "tests/support/test.h"
#include "tests/tune/small_ir.h"

#include <math.h>
#include <stdio.h>

static const CfNetworkInput INPUT = {.bgr = true, .mean = {1, 2, 3}, .scale = {1, 0.9f, 1.1f}};

enum { MAP_LAYER = 12, PEOPLE = 6 };

static CfLayers *read_small(bool half) {
    g_autoptr(GError) error = NULL;
    g_auto(CfNetworkFiles) files = small_ir(half);
    CfLayers *layers = cf_ir_layers(&files, &error);
    assert_ok(layers);
    return layers;
}

static CfImage noise(int side) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    CfImage image = cf_image_new(side, side, 3);
    for (int i = 0; i < side * side * 3; i++)
        image.pixels[i] = g_rand_int(random);
    return image;
}

static CfMatrix some_people(void) {
    CfMatrix people = toy_matrix(PEOPLE, SMALL_IR_OUTPUTS, 1);
    for (int person = 0; person < PEOPLE; person++)
        cf_normalize(cf_matrix_row(&people, person), people.columns);
    return people;
}

/* The whole loss against made-up targets; adds its gradient by the parameters. */
static double loss_of(const CfLayers *network, const float *parameters, float *gradient) {
    int last = network->count - 1;
    size_t map_size = cf_layer_size(&network->layers[MAP_LAYER]);
    g_auto(CfMatrix) people = some_people();
    g_auto(CfMatrix) map = toy_matrix(1, map_size, 2);
    g_auto(CfImage) image = noise(SMALL_IR_SIDE);
    g_autoptr(CfPass) pass = cf_pass_new(network);
    cf_pass_forward(pass, parameters, &INPUT, &image);
    double loss =
        cf_identity_loss(cf_pass_output(pass, last), &people, 0, cf_pass_loss_gradient(pass, last));
    loss += cf_feature_map_loss(cf_pass_output(pass, MAP_LAYER), map.values, map_size,
                                cf_pass_loss_gradient(pass, MAP_LAYER));
    if (gradient)
        cf_pass_backward(pass, network->count, gradient);
    return loss;
}

static double loss_moved(const CfLayers *network, const CfSlice *tensor, const float *direction,
                         float step) {
    g_autofree float *moved =
        g_memdup2(network->parameters, network->parameter_count * sizeof(float));
    cf_add_scaled(moved + tensor->start, step, direction, tensor->count);
    return loss_of(network, moved, NULL);
}

/* Along the gradient, which tests its length, and along a random direction, which tests the rest.
 */
static void check_tensor(const CfLayers *network, const CfSlice *tensor, const float *gradient) {
    g_auto(CfMatrix) directions = toy_matrix(2, tensor->count, tensor->start);
    memcpy(directions.values, gradient + tensor->start, tensor->count * sizeof(float));
    float length = cf_normalize(directions.values, tensor->count);
    ck_assert_float_gt(length, 0);
    float step = CLAMP(1e-3f / length, 1e-3f, 0.1f);
    for (size_t row = 0; row < directions.rows; row++) {
        float *direction = cf_matrix_row(&directions, row);
        cf_normalize(direction, tensor->count);
        double slope = (loss_moved(network, tensor, direction, step) -
                        loss_moved(network, tensor, direction, -step)) /
                       (2 * step);
        ck_assert_double_eq_tol(slope, cf_dot(direction, gradient + tensor->start, tensor->count),
                                0.02 * length);
    }
}

START_TEST(every_tensors_gradient_agrees_with_finite_differences) {
    g_autoptr(CfLayers) network = read_small(false);
    ck_assert_int_eq(network->layers[MAP_LAYER].kind, CF_LAYER_SUM);
    g_autofree float *gradient = g_new0(float, network->parameter_count);
    loss_of(network, network->parameters, gradient);
    for (const CfLayer *layer = network->layers; layer < network->layers + network->count; layer++)
        if (layer->weights.count) {
            check_tensor(network, &layer->weights, gradient);
            check_tensor(network, &layer->bias, gradient);
        }
}
END_TEST

/* Shapes on both sides of what the tiles take, with every layout and kind of addend. */
START_TEST(products_agree_with_their_definition) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++) {
        int m = g_rand_int_range(random, 1, 20), n = 8 * g_rand_int_range(random, 1, 20);
        int k = 2 * g_rand_int_range(random, 1, 9), addend = trial % 3;
        g_auto(CfMatrix) a = toy_matrix(m, k, trial);
        g_auto(CfMatrix) b = toy_matrix(k, n, trial + 1);
        g_auto(CfMatrix) d = toy_matrix(m, n, trial + 2);
        g_auto(CfMatrix) c = cf_matrix_copy(&d);
        const float *addends[] = {NULL, d.values, c.values};
        CfProduct product = {m,
                             n,
                             k,
                             {a.values, trial & 1},
                             {b.values, trial & 2},
                             addends[addend],
                             addend == 2 ? n : 0};
        cf_product_compute(&product, c.values);
        double worst = 0;
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++) {
                double sum = addend ? d.values[i * product.d_step + j] : 0;
                for (int l = 0; l < k; l++)
                    sum += a.values[product.a.transposed ? l * m + i : i * k + l] *
                           b.values[product.b.transposed ? j * k + l : l * n + j];
                worst = fmax(worst, fabs(sum - c.values[i * n + j]));
            }
        ck_assert_double_lt(worst, 1e-4);
    }
}
END_TEST

START_TEST(a_forward_only_pass_gives_the_same_maps) {
    g_autoptr(CfLayers) network = read_small(false);
    g_auto(CfImage) image = noise(SMALL_IR_SIDE);
    g_autoptr(CfPass) whole = cf_pass_new(network);
    cf_pass_forward(whole, network->parameters, &INPUT, &image);
    for (int last = 1; last < network->count; last++) {
        g_autoptr(CfPass) part = cf_pass_new_forward_only(network, last);
        cf_pass_forward(part, network->parameters, &INPUT, &image);
        ck_assert_mem_eq(cf_pass_output(part, last), cf_pass_output(whole, last),
                         cf_layer_size(&network->layers[last]) * sizeof(float));
        ck_assert_mem_eq(cf_pass_output(part, network->count - 1),
                         cf_pass_output(whole, network->count - 1),
                         SMALL_IR_OUTPUTS * sizeof(float));
    }
}
END_TEST

static const char *const strange_forms[][3] = {
    {"'Sigmoid'", "'Tanh'", "a Tanh"},
    {"dilations='1,1'", "dilations='2,2'", "a Convolution"},
    {"offset='24'", "offset='999999'", "a Convolution"},
    {"to-layer='2'", "to-layer='0'", "out of order"},
    {"</net>", "", "net"},
};

START_TEST(a_network_that_cannot_be_trained_is_refused_with_the_cause) {
    g_autoptr(GError) error = NULL;
    g_auto(CfNetworkFiles) files = small_ir(false);
    GString *xml =
        g_string_new_len(g_bytes_get_data(files.graph, NULL), g_bytes_get_size(files.graph));
    ck_assert(g_string_replace(xml, strange_forms[_i][0], strange_forms[_i][1], 1));
    g_bytes_unref(files.graph);
    files.graph = g_string_free_to_bytes(xml);
    assert_refused(cf_ir_layers(&files, &error), CF_ERROR_BAD_MODEL, strange_forms[_i][2]);
}
END_TEST

#ifdef HAVE_OPENVINO
static void expect_openvinos_output(const CfLayers *layers, CfNetwork *network) {
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) image = noise(layers->layers->width);
    size_t count = cf_layer_size(&layers->layers[layers->count - 1]);
    g_autofree float *expected = g_new(float, count);
    assert_ok(cf_network_embed(network, &INPUT, &image, expected, count, &error));
    g_autoptr(CfPass) pass = cf_pass_new(layers);
    cf_pass_forward(pass, layers->parameters, &INPUT, &image);
    float length = sqrtf(cf_dot(expected, expected, count));
    cf_add_scaled(expected, -1, cf_pass_output(pass, layers->count - 1), count);
    ck_assert_float_lt(cf_normalize(expected, count), 1e-3f * length);
}

START_TEST(the_forward_pass_gives_openvinos_output) {
    g_autoptr(GError) error = NULL;
    g_auto(CfNetworkFiles) files = small_ir(_i);
    g_autoptr(CfLayers) layers = read_small(_i);
    g_autoptr(CfNetwork) network = cf_network_open(files.graph, files.weights, "cpu", &error);
    assert_ok(network);
    expect_openvinos_output(layers, network);
}
END_TEST

START_TEST(so_it_does_for_the_networks_that_are_tuned) {
    g_autoptr(GError) error = NULL;
    g_setenv("CROSSFACE_WEIGHTS", test_shared_path("weights"), true);
    CfFeature block;
    assert_ok(cf_network_spec_read(_i ? "mobilefacenet" : "retail-0095", &block, &error));
    g_autoptr(CfLayers) layers = cf_network_spec_layers(&block.network, &error);
    assert_ok(layers);
    g_autoptr(CfNetwork) network = cf_network_spec_open(&block.network, "cpu", &error);
    assert_ok(network);
    expect_openvinos_output(layers, network);
}
END_TEST
#endif

static CfAligned drawn(const CfFeature *block, int person, CfSyntheticModality modality) {
    g_autoptr(GError) error = NULL;
    CfPoint eyes[2];
    g_autoptr(CfPicture) picture = cf_picture_from_image(
        cf_synthetic_draw((CfSyntheticShot){.person = person, .modality = modality}, eyes));
    g_auto(CfFaceView) view = {0};
    CfAligned wide = {0};
    assert_ok(cf_face_from_eyes(picture, CF_PREPROCESSING, eyes, &view, &error) &&
              cf_align_wide(block, view.picture, &view.face, &wide, &error));
    return wide;
}

static GBytes *tuned_weights(uint32_t seed, size_t steps, float *loss) {
    g_autoptr(GError) error = NULL;
    CfFeature block;
    assert_ok(cf_network_spec_read(NULL, &block, &error));
    CfTuningPair pairs[PEOPLE];
    for (int i = 0; i < PEOPLE; i++) {
        pairs[i] = (CfTuningPair){drawn(&block, i, CF_SYNTHETIC_SKETCH),
                                  drawn(&block, i, CF_SYNTHETIC_PHOTO), i};
    }
    g_auto(CfMatrix) people = some_people();
    g_autoptr(CfTuner) tuner = cf_tuner_new(&block, seed, &error);
    assert_ok(tuner);
    *loss = cf_tuner_run(
        tuner, &(CfTuningRun){pairs, PEOPLE, &people, steps, 0.005f, &(CfTuningProgress){0}});
    for (int i = 0; i < PEOPLE; i++) {
        cf_aligned_clear(&pairs[i].probe);
        cf_aligned_clear(&pairs[i].photo);
    }
    return cf_tuner_weights(tuner, 1);
}

START_TEST(tuning_lowers_the_loss_and_depends_on_the_seed_alone) {
    install_small_ir();
    float before, after;
    g_bytes_unref(tuned_weights(1, 1, &before));
    g_bytes_unref(tuned_weights(1, 60, &after));
    ck_assert_float_lt(after, 0.7f * before);
    g_autoptr(GBytes) shared = tuned_weights(1, 4, &after);
    cf_cores_claim(cf_core_count());
    g_autoptr(GBytes) alone = tuned_weights(1, 4, &after);
    cf_cores_release(cf_core_count());
    g_autoptr(GBytes) other = tuned_weights(2, 4, &after);
    ck_assert(g_bytes_equal(shared, alone));
    ck_assert(!g_bytes_equal(shared, other));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_tensors_gradient_agrees_with_finite_differences);
    tcase_add_test(tests, products_agree_with_their_definition);
    tcase_add_test(tests, a_forward_only_pass_gives_the_same_maps);
    tcase_add_loop_test(tests, a_network_that_cannot_be_trained_is_refused_with_the_cause, 0,
                        G_N_ELEMENTS(strange_forms));
    tcase_add_test(tests, tuning_lowers_the_loss_and_depends_on_the_seed_alone);
#ifdef HAVE_OPENVINO
    tcase_add_loop_test(tests, the_forward_pass_gives_openvinos_output, 0, 2);
    if (g_file_test(test_shared_path("weights"), G_FILE_TEST_IS_DIR))
        tcase_add_loop_test(tests, so_it_does_for_the_networks_that_are_tuned, 0, 2);
    else
        puts("skipped: the comparison on the built-in networks needs ../shared");
#endif
}
