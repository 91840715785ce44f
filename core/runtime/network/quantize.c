#include "core/runtime/network/quantize.h"

#include "core/runtime/base/simd.h"
#include "core/runtime/network/onnx.h"

#include <math.h>

enum { INPUT_STEPS = 255, PAIR_STEPS = 127 }; /* rounding may add one to a pair */

typedef struct {
    const CfLayers *network;
    const CfRange *next_range;
    CfOnnx graph;
    int *outputs; /* each layer's value in the graph */
} Writer;

static int constant(Writer *writer, CfTensor tensor) {
    return cf_onnx_constant(&writer->graph, &tensor);
}

static int per_channel(Writer *writer, int channels, const float *values) {
    return constant(writer, (CfTensor){3, {channels, 1, 1}, values});
}

static int apply(Writer *writer, const char *kind, const char *attributes, int first, int second,
                 int third) {
    writer->graph.last = first;
    return cf_onnx_node(&writer->graph, kind, attributes, (int[]){second, third, 0});
}

static const CfLayer *input_of(const Writer *writer, const CfLayer *layer) {
    return &writer->network->layers[layer->input];
}

static const float *values_of(const Writer *writer, CfSlice slice) {
    return cf_slice_values(slice, writer->network->parameters);
}

static CfTensor filters(const Writer *writer, const CfLayer *layer, const void *values,
                        CfElementType type) {
    int inputs = layer->kind == CF_LAYER_DEPTHWISE ? 1 : input_of(writer, layer)->channels;
    return (CfTensor){4, {layer->channels, inputs, layer->filter, layer->filter}, values, type};
}

static int convolve(Writer *writer, const CfLayer *layer, int input, int weights,
                    const float *bias) {
    int groups = layer->kind == CF_LAYER_DEPTHWISE ? layer->channels : 1;
    int offsets = bias ? constant(writer, (CfTensor){1, {layer->channels}, bias}) : 0;
    writer->graph.last = input;
    return cf_onnx_convolution(&writer->graph, groups, layer->stride, layer->padding, weights,
                               offsets);
}

static int convolve_floats(Writer *writer, const CfLayer *layer, int input) {
    const float *values = values_of(writer, layer->weights);
    g_autofree float *by_channel = NULL;
    if (layer->kind == CF_LAYER_DEPTHWISE) {
        size_t taps = (size_t)layer->filter * layer->filter;
        by_channel = g_new(float, layer->weights.count);
        for (size_t i = 0; i < layer->weights.count; i++)
            by_channel[i] = values[i % taps * layer->channels + i / taps];
        values = by_channel;
    }
    return convolve(writer, layer, input,
                    constant(writer, filters(writer, layer, values, CF_FLOAT32)),
                    values_of(writer, layer->bias));
}

/* One output's weights, inputs x taps. Returns their step t, and the sum of their codes. */
CF_SIMD_CLONES static float quantize_row(const float *restrict row, size_t length, size_t taps,
                                         int8_t *restrict codes, int *sum) {
    float largest = 1e-20f;
    for (const float *pair = row; pair < row + length; pair += 2 * taps)
#pragma omp simd reduction(max : largest)
        for (size_t tap = 0; tap < taps; tap++) {
            float a = pair[tap], b = pair[taps + tap], alone = MAX(fabsf(a), fabsf(b));
            float reach = MAX(alone, fabsf(a + b));
            largest = MAX(largest, reach);
        }
    int total = 0;
    float inverse = PAIR_STEPS / largest;
    for (size_t i = 0; i < length; i++) {
        int code = (int)(row[i] * inverse + copysignf(0.5f, row[i]));
        codes[i] = (int8_t)code;
        total += code;
    }
    *sum = total;
    return largest / PAIR_STEPS;
}

/* The codes u as floats, which OpenVINO fuses into the layers on both sides. */
static int quantize_input(Writer *writer, int input, float step, uint8_t zero) {
    int codes =
        apply(writer, "QuantizeLinear", "", input, constant(writer, (CfTensor){0, {0}, &step}),
              constant(writer, (CfTensor){0, {0}, &zero, CF_UINT8}));
    return apply(writer, "DequantizeLinear", "", codes,
                 constant(writer, (CfTensor){0, {0}, &(float){1}}),
                 constant(writer, (CfTensor){0, {0}, &(uint8_t){0}, CF_UINT8}));
}

static int convolve_integers(Writer *writer, const CfLayer *layer, int input, CfRange range) {
    float step = (range.high - range.low) / INPUT_STEPS, zero = roundf(-range.low / step);
    size_t length = layer->weights.count / layer->channels;
    const float *weights = values_of(writer, layer->weights), *own = values_of(writer, layer->bias);
    g_autofree int8_t *codes = g_new(int8_t, layer->weights.count);
    g_autofree float *scales = g_new(float, layer->channels);
    g_autofree float *bias = g_new(float, layer->channels);
    for (int c = 0; c < layer->channels; c++) {
        int sum = 0;
        scales[c] =
            step * quantize_row(weights + c * length, length, (size_t)layer->filter * layer->filter,
                                codes + c * length, &sum);
        bias[c] = (own ? own[c] : 0) - scales[c] * zero * sum;
    }
    int coded = apply(writer, "DequantizeLinear", "axis=0",
                      constant(writer, filters(writer, layer, codes, CF_INT8)),
                      constant(writer, (CfTensor){1, {layer->channels}, scales}), 0);
    return convolve(writer, layer, quantize_input(writer, input, step, (uint8_t)zero), coded, bias);
}

/* One slope for all channels is the faster operation. */
static int activate(Writer *writer, const CfLayer *layer, int input) {
    const float *slopes = values_of(writer, layer->slopes);
    if (memcmp(slopes, slopes + 1, (layer->slopes.count - 1) * sizeof *slopes) != 0)
        return apply(writer, "PRelu", "", input, per_channel(writer, layer->channels, slopes), 0);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *slope =
        g_strconcat("alpha=", g_ascii_formatd(number, sizeof number, "%.9e", *slopes), NULL);
    return apply(writer, "LeakyRelu", slope, input, 0, 0);
}

static int write_convolution(Writer *writer, const CfLayer *layer, int input) {
    int output = writer->next_range && cf_layer_is_quantized(writer->network, layer)
                     ? convolve_integers(writer, layer, input, *writer->next_range++)
                     : convolve_floats(writer, layer, input);
    return layer->slopes.count ? activate(writer, layer, output) : output;
}

static int write_layer(Writer *writer, const CfLayer *layer) {
    int input = writer->outputs[layer->input], other = writer->outputs[layer->other];
    switch (layer->kind) {
    case CF_LAYER_INPUT:
        input =
            apply(writer, "Mul", "", 0, per_channel(writer, 3, writer->network->input_scale), 0);
        return apply(writer, "Add", "", input, per_channel(writer, 3, writer->network->input_shift),
                     0);
    case CF_LAYER_MEAN:
        return apply(writer, "GlobalAveragePool", "", input, 0, 0);
    case CF_LAYER_SIGMOID:
        return apply(writer, "Sigmoid", "", input, 0, 0);
    case CF_LAYER_GATE:
        return apply(writer, "Mul", "", input, other, 0);
    case CF_LAYER_SUM:
        return apply(writer, "Add", "", input, other, 0);
    default:
        return write_convolution(writer, layer, input);
    }
}

/* Padding would add codes of 0, which do not stand for 0. A gate's one pixel is not worth it. */
bool cf_layer_is_quantized(const CfLayers *network, const CfLayer *layer) {
    const CfLayer *input = &network->layers[layer->input];
    return layer->kind == CF_LAYER_CONVOLUTION && layer->padding == 0 && input->channels % 2 == 0 &&
           cf_layer_pixels(input) > 1;
}

GBytes *cf_layers_to_onnx(const CfLayers *network, const CfRange *ranges) {
    g_autofree int *outputs = g_new0(int, network->count);
    Writer writer = {network, ranges,
                     cf_onnx_start(network->layers->width, network->layers->height), outputs};
    for (int i = 0; i < network->count; i++)
        outputs[i] = write_layer(&writer, &network->layers[i]);
    return cf_onnx_finish(&writer.graph);
}
