#include "config.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/network/network.h"
#include "core/runtime/network/weights.h"
#include "tests/network/graph.h"
#include "tests/support/test.h"

#include <math.h>

START_TEST(weights_come_only_from_the_folder_named) {
    g_autoptr(GError) error = NULL;
    g_setenv("XDG_DATA_HOME", test_scratch_path("."), true);
    g_mkdir_with_parents(test_scratch_path("crossface/weights"), 0700);
    const char *own = test_scratch_path("crossface/weights/net.onnx");
    assert_ok(g_file_set_contents(own, "", 0, &error));
    g_unsetenv("CROSSFACE_WEIGHTS");
    g_autofree char *found = cf_weights_find("net.onnx", &error);
    ck_assert_pstr_eq(found, own);
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
    assert_refused(cf_weights_find("net.onnx", &error), CF_ERROR_BAD_MODEL, "net.onnx is not in");
    assert_refused(cf_weights_find("crossface/weights/net.onnx", &error), CF_ERROR_BAD_MODEL,
                   "without a folder");
}
END_TEST

#ifdef HAVE_OPENVINO

#define INPUTS(...) ((int[]){__VA_ARGS__, 0})

static const CfNetworkInput centred = {.mean = {128, 128, 128}, .scale = {.01f, .02f, .03f}};

static int convolve(Graph *graph, int outputs, int inputs, int kernel, const char *attributes) {
    g_autofree char *shape = g_strdup_printf("%d %d %d %d", outputs, inputs, kernel, kernel);
    g_autofree char *length = g_strdup_printf("%d", outputs);
    float reach = 2 / sqrtf(inputs * kernel * kernel);
    int weights = graph_constant(graph, shape, -reach, reach);
    return graph_node(graph, "Conv", attributes,
                      INPUTS(weights, graph_constant(graph, length, -1, 1)));
}

static void normalise(Graph *graph, const char *channels) {
    int statistics[5] = {0};
    for (int i = 0; i < 4; i++)
        statistics[i] = graph_constant(graph, channels, 0.5f, 1.5f);
    graph_node(graph, "BatchNormalization", "", statistics);
}

/* The kinds of layer in SFace. */
static void embedder(Graph *graph) {
    graph_node(graph, "Sub", "", INPUTS(graph_constant(graph, "1", 1, 2)));
    graph_node(graph, "Div", "", INPUTS(graph_constant(graph, "1 3 1 1", 1, 2)));
    convolve(graph, 24, 3, 3, "pads=1,1,1,1");
    normalise(graph, "24");
    graph_node(graph, "PRelu", "", INPUTS(graph_constant(graph, "24 1 1", -0.5f, 1.5f)));
    convolve(graph, 24, 1, 3, "group=24 pads=1,1,1,1 strides=2,2");
    convolve(graph, 64, 24, 1, "");
    graph_node(graph, "Relu", "", NULL);
    normalise(graph, "64");
    graph_node(graph, "Dropout", "", NULL);
    graph_node(graph, "Flatten", "", NULL);
    graph_node(graph, "Gemm", "transB=1", INPUTS(graph_constant(graph, "20 6336", -1, 1)));
}

/* Squeeze and excitation, with a shortcut. */
static void residual(Graph *graph) {
    int shortcut = convolve(graph, 40, 3, 5, "strides=2,2");
    graph_node(graph, "LeakyRelu", "", NULL);
    int gated = convolve(graph, 40, 1, 3, "group=40 pads=1,1,1,1");
    graph_node(graph, "GlobalAveragePool", "", NULL);
    convolve(graph, 40, 40, 1, "");
    graph_node(graph, "Sigmoid", "", NULL);
    graph_node(graph, "Mul", "", INPUTS(gated));
    graph_node(graph, "Add", "", INPUTS(shortcut));
    convolve(graph, 40, 1, 5, "group=40");
}

/* The kinds of layer in YuNet. */
static void detector(Graph *graph) {
    convolve(graph, 16, 3, 3, "pads=1,1,1,1 strides=2,2");
    graph_node(graph, "MaxPool", "kernel_shape=2,2 strides=2,2", NULL);
    convolve(graph, 10, 16, 3, "pads=1,1,1,1");
    graph_node(graph, "Transpose", "perm=0,2,3,1", NULL);
    graph_node(graph, "Sigmoid", "", NULL);
}

static const struct {
    void (*build)(Graph *);
    size_t count;
    bool fixed_size;
} designs[] = {{embedder, 20, true}, {residual, 40 * 5 * 3, false}, {detector, 10 * 5 * 4, false}};

enum { WIDTH = 21, HEIGHT = 17, MOST = 4 * WIDTH * HEIGHT };

static GBytes *write_design(int design) {
    bool fixed = designs[design].fixed_size;
    Graph graph = graph_start(fixed ? WIDTH : 0, fixed ? HEIGHT : 0);
    designs[design].build(&graph);
    return graph_finish(&graph);
}

static CfNetwork *open_design(int design, const char *provider, GError **error) {
    g_autoptr(GBytes) onnx = write_design(design);
    return cf_network_open(onnx, NULL, provider, error);
}

static CfImage noise(int seed, int width) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    CfImage image = cf_image_new(width, HEIGHT, 3);
    for (int i = 0; i < width * HEIGHT * 3; i++)
        image.pixels[i] = g_rand_int(random);
    return image;
}

static void run_noise(CfNetwork *network, size_t count, float *values) {
    g_autoptr(GError) error = NULL;
    g_auto(CfImage) image = noise(1, WIDTH);
    assert_ok(cf_network_embed(network, &centred, &image, values, count, &error));
}

START_TEST(the_automatic_precision_is_close_to_float32) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfNetwork) plain = open_design(_i, "CPU", &error);
    assert_ok(plain);
    g_autoptr(CfNetwork) chosen = open_design(_i, NULL, &error);
    assert_ok(chosen);
    float expected[MOST], found[MOST];
    run_noise(plain, designs[_i].count, expected);
    run_noise(chosen, designs[_i].count, found);
    double gap = 0, length = 0;
    for (size_t i = 0; i < designs[_i].count; i++) {
        gap = hypot(gap, found[i] - expected[i]);
        length = hypot(length, expected[i]);
    }
    ck_assert_double_lt(gap, 0.03 * length);
}
END_TEST

START_TEST(a_copy_for_one_size_gives_the_same) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfNetwork) any = open_design(2, "cpu", &error);
    g_autoptr(CfNetwork) sized = any ? cf_network_for_size(any, WIDTH, HEIGHT, &error) : NULL;
    assert_ok(sized);
    float expected[MOST], found[MOST];
    run_noise(any, designs[2].count, expected);
    run_noise(sized, designs[2].count, found);
    for (size_t i = 0; i < designs[2].count; i++)
        ck_assert_float_eq_tol(found[i], expected[i], 1e-5f);
}
END_TEST

START_TEST(pixels_are_ordered_and_scaled_as_described) {
    g_autoptr(GError) error = NULL;
    Graph graph = graph_start(1, 1);
    graph_node(&graph, "Identity", "", NULL);
    g_autoptr(GBytes) onnx = graph_finish(&graph);
    g_autoptr(CfNetwork) network = cf_network_open(onnx, NULL, _i ? "cpu" : "auto", &error);
    CfNetworkInput input = {.bgr = true, .mean = {1, 2, 3}, .scale = {1, 2, 4}};
    CfImage pixel = {1, 1, 3, (uint8_t[]){10, 20, 30}};
    float out[3] = {0};
    assert_ok(network && cf_network_embed(network, &input, &pixel, out, 3, &error));
    ck_assert(out[0] == 29 && out[1] == 36 && out[2] == 28);
}
END_TEST

typedef struct {
    CfNetwork *network;
    float results[200][MOST];
} Runs;

static void run_one(size_t index, void *context) {
    Runs *runs = context;
    g_auto(CfImage) image = noise(1, WIDTH);
    if (!cf_network_embed(runs->network, &centred, &image, runs->results[index], designs[1].count,
                          NULL))
        runs->results[index][0] = index;
}

START_TEST(threads_and_reused_buffers_change_nothing) {
    g_autoptr(CfNetwork) network = open_design(1, NULL, NULL);
    g_autofree Runs *runs = g_new0(Runs, 1);
    runs->network = network;
    cf_parallel_for(G_N_ELEMENTS(runs->results), run_one, runs);
    for (size_t i = 1; i < G_N_ELEMENTS(runs->results); i++)
        ck_assert_mem_eq(runs->results[i], runs->results[0], sizeof runs->results[0]);
}
END_TEST

START_TEST(a_wrong_description_is_named) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfNetwork) network = open_design(0, _i ? "cpu" : NULL, &error);
    g_auto(CfImage) right = noise(1, WIDTH);
    g_auto(CfImage) wide = noise(1, 30);
    float out[30];
    assert_refused(cf_network_embed(network, &centred, &right, out, 30, &error), CF_ERROR_BAD_MODEL,
                   "gives 20 values, not 30");
    assert_refused(cf_network_embed(network, &centred, &wide, out, 20, &error), CF_ERROR_BAD_MODEL,
                   "takes 21 x 17 pixels, not 30 x 17");
}
END_TEST

START_TEST(a_bad_file_or_provider_is_named) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) text = g_bytes_new_static("not a network", 13);
    assert_refused(cf_network_open(text, NULL, NULL, &error), CF_ERROR_BAD_MODEL, "cannot load");
    assert_refused(open_design(0, "abacus", &error), CF_ERROR_BAD_MODEL, "provider abacus");
}
END_TEST

#else

START_TEST(a_build_without_openvino_says_so) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) onnx = g_bytes_new_static("", 0);
    assert_refused(cf_network_open(onnx, NULL, NULL, &error), CF_ERROR_BAD_MODEL, "no OpenVINO");
}
END_TEST

#endif

void add_tests(TCase *tests) {
    tcase_add_test(tests, weights_come_only_from_the_folder_named);
#ifdef HAVE_OPENVINO
    tcase_add_loop_test(tests, the_automatic_precision_is_close_to_float32, 0,
                        G_N_ELEMENTS(designs));
    tcase_add_loop_test(tests, pixels_are_ordered_and_scaled_as_described, 0, 2);
    tcase_add_test(tests, a_copy_for_one_size_gives_the_same);
    tcase_add_test(tests, threads_and_reused_buffers_change_nothing);
    tcase_add_loop_test(tests, a_wrong_description_is_named, 0, 2);
    tcase_add_test(tests, a_bad_file_or_provider_is_named);
#else
    tcase_add_test(tests, a_build_without_openvino_says_so);
#endif
}
