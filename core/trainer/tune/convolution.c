#include "core/trainer/tune/convolution.h"

#include "core/runtime/base/simd.h"

#include <cblas.h>

/* A product works on about this many outputs at a time, so that they are still in the cache for the
 * slope and for the next product. */
enum { TILE_VALUES = 1 << 15 };

/* Loops over channels take GROUP at a time, as vectors that stay in registers. */
enum { LANES = 8, VECTORS = 4, GROUP = LANES * VECTORS };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

static int row_length(const CfLayer *layer) {
    return (int)(layer->weights.count / layer->channels);
}

size_t cf_patches_size(const CfLayer *layer, const CfLayer *input) {
    bool gathers = layer->kind == CF_LAYER_CONVOLUTION && input->kind == CF_LAYER_INPUT;
    return gathers ? cf_layer_pixels(layer) * row_length(layer) : 0;
}

void cf_gather_patches(const CfLayer *layer, const CfLayer *input, const float *in,
                       float *patches) {
    int kernel = layer->filter, taps = kernel * kernel, channels = input->channels;
    for (int y = 0; y < layer->height; y++)
        for (int x = 0; x < layer->width; x++, patches += row_length(layer))
            for (int ky = 0, tap = 0; ky < kernel; ky++)
                for (int kx = 0; kx < kernel; kx++, tap++) {
                    int row = y * layer->stride - layer->padding + ky;
                    int column = x * layer->stride - layer->padding + kx;
                    bool inside =
                        row >= 0 && row < input->height && column >= 0 && column < input->width;
                    for (int c = 0; c < channels; c++)
                        patches[c * taps + tap] =
                            inside ? in[(row * input->width + column) * channels + c] : 0;
                }
}

CF_SIMD_CLONES
static void activate(const CfConvolution *convolution, size_t first, size_t pixels, float *out) {
    const CfLayer *layer = convolution->layer;
    size_t channels = layer->channels, count = pixels * channels;
    const float *restrict bias = convolution->parameters + layer->bias.start;
    float *restrict values = out + first * channels, slope = layer->slope;
    for (size_t at = 0; layer->bias.count && at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            values[at + c] += bias[c];
    if (slope == 1)
        return;
    uint8_t *restrict negative = convolution->negative + first * channels;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int is_negative = values[i] < 0;
        negative[i] = is_negative;
        values[i] *= 1 + (slope - 1) * (float)is_negative; /* a branch would not be vectorised */
    }
}

CF_SIMD_CLONES
static void activate_backward(const CfConvolution *convolution, size_t first, size_t pixels,
                              float *out_gradient, float *gradient) {
    const CfLayer *layer = convolution->layer;
    size_t channels = layer->channels, count = pixels * channels;
    float *restrict values = out_gradient + first * channels, slope = layer->slope;
    if (slope != 1) {
        const uint8_t *restrict negative = convolution->negative + first * channels;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] *= 1 + (slope - 1) * (float)negative[i];
    }
    if (!gradient || !layer->bias.count)
        return;
    float *restrict bias = gradient + layer->bias.start;
    for (size_t at = 0; at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            bias[c] += values[at + c];
}

/* The taps of one output pixel that fall inside the input, as offsets to their channel vectors. */
typedef struct {
    int count;
    int weights[CF_MOST_TAPS], pixels[CF_MOST_TAPS];
} Taps;

__attribute__((always_inline)) static inline void
taps_into(const CfLayer *layer, const CfLayer *input, int y, int x, Taps *taps) {
    int top = y * layer->stride - layer->padding, left = x * layer->stride - layer->padding;
    taps->count = 0;
    for (int ky = MAX(-top, 0); ky < MIN(layer->filter, input->height - top); ky++)
        for (int kx = MAX(-left, 0); kx < MIN(layer->filter, input->width - left); kx++) {
            taps->weights[taps->count] = (ky * layer->filter + kx) * layer->channels;
            taps->pixels[taps->count++] = ((top + ky) * input->width + left + kx) * layer->channels;
        }
}

__attribute__((always_inline)) static inline void
sum_taps(const Taps *taps, const float *weights, const float *in, int channels, float *out) {
    int c = 0;
    for (; c + GROUP <= channels; c += GROUP) {
        Vector sums[VECTORS] = {0};
        for (int t = 0; t < taps->count; t++)
            for (int v = 0; v < VECTORS; v++)
                sums[v] += ((const Vector *)(weights + taps->weights[t] + c))[v] *
                           ((const Vector *)(in + taps->pixels[t] + c))[v];
        for (int v = 0; v < VECTORS; v++)
            ((Vector *)(out + c))[v] = sums[v];
    }
    for (; c < channels; c++) {
        out[c] = 0;
        for (int t = 0; t < taps->count; t++)
            out[c] += weights[taps->weights[t] + c] * in[taps->pixels[t] + c];
    }
}

CF_SIMD_CLONES
static void depthwise_row(const CfConvolution *convolution, int y, float *out) {
    const CfLayer *layer = convolution->layer;
    const float *weights = convolution->parameters + layer->weights.start, *in = convolution->in;
    for (int x = 0; x < layer->width; x++) {
        Taps taps;
        taps_into(layer, convolution->input, y, x, &taps);
        sum_taps(&taps, weights, in, layer->channels,
                 out + ((size_t)y * layer->width + x) * layer->channels);
    }
}

/* sums[to[t] + c] += factors[from[t] + c] * pixel[c] */
__attribute__((always_inline)) static inline void spread_taps(int taps, const int *to,
                                                              const int *from, const float *factors,
                                                              const float *pixel, int channels,
                                                              float *sums) {
    int c = 0;
    for (; c + GROUP <= channels; c += GROUP) {
        Vector held[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            held[v] = ((const Vector *)(pixel + c))[v];
        for (int t = 0; t < taps; t++) {
            Vector *sum = (Vector *)(sums + to[t] + c);
            const Vector *factor = (const Vector *)(factors + from[t] + c);
            for (int v = 0; v < VECTORS; v++)
                sum[v] += factor[v] * held[v];
        }
    }
    for (; c < channels; c++)
        for (int t = 0; t < taps; t++)
            sums[to[t] + c] += factors[from[t] + c] * pixel[c];
}

CF_SIMD_CLONES
static void depthwise_row_backward(const CfConvolution *convolution, int y,
                                   const float *out_gradient, float *gradient, float *in_gradient) {
    const CfLayer *layer = convolution->layer;
    const float *weights = convolution->parameters + layer->weights.start;
    for (int x = 0; x < layer->width; x++) {
        Taps taps;
        taps_into(layer, convolution->input, y, x, &taps);
        const float *pixel = out_gradient + ((size_t)y * layer->width + x) * layer->channels;
        if (in_gradient)
            spread_taps(taps.count, taps.pixels, taps.weights, weights, pixel, layer->channels,
                        in_gradient);
        if (gradient)
            spread_taps(taps.count, taps.weights, taps.pixels, convolution->in, pixel,
                        layer->channels, gradient + layer->weights.start);
    }
}

static size_t tile_pixels(const CfLayer *layer) {
    return layer->kind == CF_LAYER_DEPTHWISE
               ? (size_t)layer->width
               : (size_t)MAX(TILE_VALUES / MIN(layer->channels, 128), 1);
}

void cf_convolution_forward(const CfConvolution *convolution, float *out) {
    const CfLayer *layer = convolution->layer;
    int inputs = row_length(layer), outputs = layer->channels;
    for (size_t first = 0; first < cf_layer_pixels(layer); first += tile_pixels(layer)) {
        int pixels = (int)MIN(tile_pixels(layer), cf_layer_pixels(layer) - first);
        if (layer->kind == CF_LAYER_DEPTHWISE)
            depthwise_row(convolution, (int)first / layer->width, out);
        else
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, pixels, outputs, inputs, 1,
                        convolution->in + first * inputs, inputs,
                        convolution->parameters + layer->weights.start, inputs, 0,
                        out + first * outputs, outputs);
        activate(convolution, first, pixels, out);
    }
}

static void product_backward(const CfConvolution *convolution, size_t first, int pixels,
                             const float *out_gradient, float *gradient, float *in_gradient,
                             bool is_first) {
    const CfLayer *layer = convolution->layer;
    int inputs = row_length(layer), outputs = layer->channels;
    const float *tile = out_gradient + first * outputs;
    if (in_gradient)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, pixels, inputs, outputs, 1, tile,
                    outputs, convolution->parameters + layer->weights.start, inputs,
                    is_first ? 0 : 1, in_gradient + first * inputs, inputs);
    if (gradient)
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, outputs, inputs, pixels, 1, tile,
                    outputs, convolution->in + first * inputs, inputs, 1,
                    gradient + layer->weights.start, inputs);
}

void cf_convolution_backward(const CfConvolution *convolution, float *out_gradient, float *gradient,
                             float *in_gradient, bool is_first) {
    const CfLayer *layer = convolution->layer;
    bool depthwise = layer->kind == CF_LAYER_DEPTHWISE;
    if (depthwise && in_gradient && is_first)
        memset(in_gradient, 0, cf_layer_size(convolution->input) * sizeof(float));
    for (size_t first = 0; first < cf_layer_pixels(layer); first += tile_pixels(layer)) {
        int pixels = (int)MIN(tile_pixels(layer), cf_layer_pixels(layer) - first);
        activate_backward(convolution, first, pixels, out_gradient, gradient);
        if (depthwise)
            depthwise_row_backward(convolution, (int)first / layer->width, out_gradient, gradient,
                                   in_gradient);
        else
            product_backward(convolution, first, pixels, out_gradient, gradient, in_gradient,
                             is_first);
    }
}
