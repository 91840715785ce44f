#include "core/network/network.h"

#include "core/network/fused/fused.h"
#include "core/network/runtime.h"

#include <math.h>

/* Of the length of each output. Rounding to bfloat16 costs about a third of it. */
static const float TOLERANCE = 0.03f;
/* For each value, so that probabilities near zero are not held to their last digit. */
static const float NEGLIGIBLE = 5e-4f;

enum { TRIAL_WIDTH = 96, TRIAL_HEIGHT = 64, MAX_TRIAL_SIDE = 1024 };

struct CfNetwork {
    CfRuntime *runtime; /* one of these two */
    CfFused *fused;
    CfRuntimeInput input;
};

/* Waves of several lengths, so that no layer sees something flat. */
static CfImage trial_image(const int64_t shape[4]) {
    CfImage image = cf_image_new(shape[3] > 0 ? MIN(shape[3], MAX_TRIAL_SIDE) : TRIAL_WIDTH,
                                 shape[2] > 0 ? MIN(shape[2], MAX_TRIAL_SIDE) : TRIAL_HEIGHT, 3);
    uint8_t *pixel = image.pixels;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            for (int channel = 0; channel < 3; channel++)
                *pixel++ = 128 + 70 * sinf(x * 0.09f + channel) * cosf(y * 0.13f) +
                           50 * sinf(x * y * 0.007f);
    return image;
}

static bool is_close(const CfNetworkOutput *found, const CfNetworkOutput *expected) {
    double gap = 0, length = 0;
    for (size_t i = 0; i < expected->count; i++) {
        gap += pow(found->values[i] - expected->values[i], 2);
        length += pow(expected->values[i], 2);
    }
    return sqrt(gap) <= TOLERANCE * sqrt(length) + NEGLIGIBLE * sqrt(expected->count);
}

static bool gives_the_same_results(CfFused *fused, const CfNetwork *network) {
    static const CfNetworkInput input = {.scale = {1, 1, 1}};
    g_auto(CfImage) image = trial_image(network->input.shape);
    CfNetworkOutput found[CF_NETWORK_MAX_OUTPUTS], expected[CF_NETWORK_MAX_OUTPUTS];
    int count = cf_fused_outputs(fused, &image, found);
    for (int i = 0; i < count; i++) {
        expected[i] = found[i];
        expected[i].values = g_new0(float, found[i].count);
        found[i].values = g_new0(float, found[i].count);
    }
    bool same = count > 0 &&
                cf_runtime_run(network->runtime, &input, &image, 1, expected, count, NULL) &&
                cf_fused_run(fused, &input, &image, 1, found, count);
    for (int i = 0; i < count; i++) {
        same = same && is_close(&found[i], &expected[i]);
        g_free(expected[i].values);
        g_free(found[i].values);
    }
    return same;
}

CfNetwork *cf_network_open(GBytes *onnx, const char *provider, GError **error) {
    bool automatic = !provider || !*provider || g_ascii_strcasecmp(provider, "auto") == 0;
    const char *chosen = automatic ? "cpu" : provider;
    g_autoptr(CfNetwork) network = g_new0(CfNetwork, 1);
    network->runtime = cf_runtime_open(onnx, chosen, &network->input, error);
    if (!network->runtime)
        return NULL;
    g_autoptr(CfFused) fused = automatic ? cf_fused_open(onnx, network->input.name) : NULL;
    if (fused && gives_the_same_results(fused, network)) {
        network->fused = g_steal_pointer(&fused);
        g_clear_pointer(&network->runtime, cf_runtime_free);
    } else if (g_ascii_strcasecmp(chosen, "cpu") == 0 &&
               !cf_runtime_widen(network->runtime, onnx, error)) {
        return NULL;
    }
    return g_steal_pointer(&network);
}

void cf_network_free(CfNetwork *network) {
    if (!network)
        return;
    cf_runtime_free(network->runtime);
    cf_fused_free(network->fused);
    g_free(network);
}

bool cf_network_is_fused(const CfNetwork *network) {
    return network->fused;
}

bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error) {
    int64_t height = network->input.shape[2], width = network->input.shape[3];
    if ((width > 0 && width != images->width) || (height > 0 && height != images->height))
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network takes %d x %d pixels, not %d x %d",
                       (int)width, (int)height, images->width, images->height);
    if (network->runtime)
        return cf_runtime_run(network->runtime, input, images, batch, outputs, output_count, error);
    if (cf_fused_run(network->fused, input, images, batch, outputs, output_count))
        return true;
    CfNetworkOutput given[CF_NETWORK_MAX_OUTPUTS] = {0};
    cf_fused_outputs(network->fused, images, given);
    return cf_fail_output_count(error, batch * given->count, outputs->count);
}

bool cf_network_embed(CfNetwork *network, const CfNetworkInput *input, const CfImage *image,
                      float *out, size_t count, GError **error) {
    return cf_network_run(network, input, image, 1, &(CfNetworkOutput){NULL, count, out}, 1, error);
}
