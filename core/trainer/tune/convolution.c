#include "core/trainer/tune/convolution.h"

#include "core/runtime/base/simd.h"
#include "core/trainer/tune/depthwise.h"
#include "core/trainer/tune/product.h"

#ifndef __clang__
#pragma GCC optimize("fp-contract=fast") /* ISO C mode would forbid fused multiply-adds */
#endif

/* A product takes this many pixels at a time, so that its outputs are still in the cache for the
 * slope and for the next product. */
enum { CHUNK_PIXELS = 256 };

static int row_length(const CfLayer *layer) {
    return (int)(layer->weights.count / layer->channels);
}

size_t cf_patches_size(const CfLayer *layer) {
    bool is_pointwise = layer->filter == 1 && layer->stride == 1 && layer->padding == 0;
    bool gathers = layer->kind == CF_LAYER_CONVOLUTION && !is_pointwise;
    return gathers ? cf_layer_pixels(layer) * row_length(layer) : 0;
}

/* Copies each value of the input to its places in the patches, or adds those back onto it. */
__attribute__((always_inline)) static inline void
walk_patches(const CfLayer *layer, const CfLayer *input, bool scatters, float *in, float *patches) {
    int side = layer->filter, taps = side * side, channels = input->channels;
    int stride = layer->stride, length = row_length(layer);
    for (int y = 0; y < layer->height; y++, patches += (size_t)layer->width * length)
        for (int tap = 0; tap < taps; tap++) {
            int row = y * stride - layer->padding + tap / side, left = tap % side - layer->padding;
            if (row < 0 || row >= input->height)
                continue;
            int first = (MAX(-left, 0) + stride - 1) / stride;
            int end = MIN(layer->width, (input->width - left + stride - 1) / stride);
            for (int c = 0; c < channels; c++)
                for (int x = first; x < end; x++) {
                    float *patch = &patches[x * length + c * taps + tap];
                    float *value = &in[(row * input->width + left + x * stride) * channels + c];
                    if (scatters)
                        *value += *patch;
                    else
                        *patch = *value;
                }
        }
}

void cf_gather_patches(const CfLayer *layer, const CfLayer *input, const float *in,
                       float *patches) {
    memset(patches, 0, cf_patches_size(layer) * sizeof *patches);
    walk_patches(layer, input, false, (float *)in, patches);
}

CF_SIMD_CLONES
static void activate(const CfConvolution *convolution, size_t first, size_t pixels, float *out) {
    size_t channels = convolution->layer->channels, end = (first + pixels) * channels;
    const float *slopes = cf_slice_values(convolution->layer->slopes, convolution->parameters);
    uint8_t *negative = convolution->negative;
    for (size_t at = first * channels; slopes && at < end; at += channels)
#pragma omp simd
        for (size_t c = 0; c < channels; c++) {
            int is_negative = out[at + c] < 0;
            if (negative)
                negative[at + c] = is_negative;
            /* A branch would not be vectorised. */
            out[at + c] *= 1 + (slopes[c] - 1) * (float)is_negative;
        }
}

CF_SIMD_CLONES
static void activate_backward(const CfConvolution *convolution, size_t first, size_t pixels,
                              float *out_gradient, float *gradient) {
    const CfLayer *layer = convolution->layer;
    size_t channels = layer->channels, end = (first + pixels) * channels;
    const float *slopes = cf_slice_values(layer->slopes, convolution->parameters);
    const uint8_t *negative = convolution->negative;
    float *bias = gradient && layer->bias.count ? gradient + layer->bias.start : NULL;
    for (size_t at = first * channels; at < end; at += channels) {
        if (slopes)
#pragma omp simd
            for (size_t c = 0; c < channels; c++)
                out_gradient[at + c] *= 1 + (slopes[c] - 1) * (float)negative[at + c];
        if (bias)
#pragma omp simd
            for (size_t c = 0; c < channels; c++)
                bias[c] += out_gradient[at + c];
    }
}

static const float *bias_of(const CfConvolution *convolution) {
    return cf_slice_values(convolution->layer->bias, convolution->parameters);
}

static CfDepthwise depthwise_of(const CfConvolution *convolution) {
    return (CfDepthwise){convolution->layer, convolution->input,
                         convolution->parameters + convolution->layer->weights.start,
                         bias_of(convolution)};
}

static void depthwise_forward(const CfConvolution *convolution, float *out) {
    CfDepthwise depthwise = depthwise_of(convolution);
    size_t width = convolution->layer->width;
    for (int y = 0; y < convolution->layer->height; y++) {
        cf_depthwise_forward(&depthwise, y, convolution->in, out);
        activate(convolution, y * width, width, out);
    }
}

static void dense_forward(const CfConvolution *convolution, float *out) {
    const CfLayer *layer = convolution->layer;
    int inputs = row_length(layer), outputs = layer->channels;
    CfFactor weights = {convolution->parameters + layer->weights.start, .transposed = true};
    for (size_t first = 0; first < cf_layer_pixels(layer); first += CHUNK_PIXELS) {
        int pixels = (int)MIN(CHUNK_PIXELS, cf_layer_pixels(layer) - first);
        cf_product_compute(&(CfProduct){pixels,
                                        outputs,
                                        inputs,
                                        {convolution->in + first * inputs},
                                        weights,
                                        bias_of(convolution)},
                           out + first * outputs);
        activate(convolution, first, pixels, out);
    }
}

void cf_convolution_forward(const CfConvolution *convolution, float *out) {
    if (convolution->layer->kind == CF_LAYER_DEPTHWISE)
        depthwise_forward(convolution, out);
    else
        dense_forward(convolution, out);
}

/* A row of dX is summed as soon as the rows of dY that it needs have passed the slope. */
static void depthwise_backward(const CfConvolution *convolution, float *out_gradient,
                               float *gradient, float *in_gradient, bool adds) {
    const CfLayer *layer = convolution->layer;
    CfDepthwise depthwise = depthwise_of(convolution);
    for (int y = 0, next = 0; y < layer->height; y++) {
        activate_backward(convolution, (size_t)y * layer->width, layer->width, out_gradient,
                          gradient);
        if (gradient)
            cf_depthwise_weight_gradient(&depthwise, y, convolution->in, out_gradient,
                                         gradient + layer->weights.start);
        int ready = y + 1 < layer->height ? (y + 1) * layer->stride - layer->padding : INT_MAX;
        for (; in_gradient && next < MIN(ready, convolution->input->height); next++)
            cf_depthwise_input_gradient(&depthwise, next, out_gradient, adds, in_gradient);
    }
}

static void dense_backward(const CfConvolution *convolution, float *out_gradient, float *gradient,
                           float *in_gradient, bool adds) {
    const CfLayer *layer = convolution->layer;
    int inputs = row_length(layer), outputs = layer->channels;
    CfFactor weights = {convolution->parameters + layer->weights.start};
    for (size_t first = 0; first < cf_layer_pixels(layer); first += CHUNK_PIXELS) {
        int pixels = (int)MIN(CHUNK_PIXELS, cf_layer_pixels(layer) - first);
        const float *by_out = out_gradient + first * outputs;
        activate_backward(convolution, first, pixels, out_gradient, gradient);
        if (in_gradient) {
            float *by_in = in_gradient + first * inputs;
            cf_product_compute(
                &(CfProduct){
                    pixels, inputs, outputs, {by_out}, weights, adds ? by_in : NULL, inputs},
                by_in);
        }
        if (gradient) {
            float *by_weights = gradient + layer->weights.start;
            cf_product_compute(&(CfProduct){outputs,
                                            inputs,
                                            pixels,
                                            {by_out, .transposed = true},
                                            {convolution->in + first * inputs},
                                            by_weights,
                                            inputs},
                               by_weights);
        }
    }
}

static void patches_backward(const CfConvolution *convolution, float *out_gradient, float *gradient,
                             float *in_gradient, bool adds) {
    g_autofree float *by_patches = g_new(float, cf_patches_size(convolution->layer));
    dense_backward(convolution, out_gradient, gradient, by_patches, false);
    if (!adds)
        memset(in_gradient, 0, cf_layer_size(convolution->input) * sizeof *in_gradient);
    walk_patches(convolution->layer, convolution->input, true, in_gradient, by_patches);
}

void cf_convolution_backward(const CfConvolution *convolution, float *out_gradient, float *gradient,
                             float *in_gradient, bool is_first) {
    if (convolution->layer->kind == CF_LAYER_DEPTHWISE)
        depthwise_backward(convolution, out_gradient, gradient, in_gradient, !is_first);
    else if (in_gradient && cf_patches_size(convolution->layer))
        patches_backward(convolution, out_gradient, gradient, in_gradient, !is_first);
    else
        dense_backward(convolution, out_gradient, gradient, in_gradient, !is_first);
}
