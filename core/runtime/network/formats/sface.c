/* SFace (Zhong et al.) is a MobileNet: a 3 x 3 convolution, thirteen pairs of a depthwise and a
 * 1 x 1 convolution, each with batch normalisation and PReLU, and a dense layer. The normalisations
 * are folded into the weights, and the dense layer becomes a 7 x 7 convolution. */
#include "core/runtime/base/simd.h"
#include "core/runtime/network/formats/readers.h"
#include "core/runtime/network/onnx.h"

#include <math.h>

enum { SIDE = 112, STAGES = 14, MOST_CHANNELS = 1024 };
enum { BLOCK = 64 }; /* weights of a row that share a scale and a zero point in the file */

typedef struct {
    GHashTable *tensors;
    CfLayers *network;
} Builder;

/* Batch normalisation, as x -> gain x + offset for each channel. */
typedef struct {
    float gain[MOST_CHANNELS], offset[MOST_CHANNELS];
} Affine;

static const CfTensor *find(const Builder *builder, const char *name, const char *suffix) {
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    return g_hash_table_lookup(builder->tensors, whole);
}

static float float_at(const CfTensor *tensor, size_t index) {
    float value;
    memcpy(&value, (const uint8_t *)tensor->values + index * sizeof value, sizeof value);
    return value;
}

static Affine read_normalisation(const Builder *builder, const char *name, float epsilon) {
    const CfTensor *gamma = find(builder, name, "_gamma"), *beta = find(builder, name, "_beta");
    const CfTensor *mean = find(builder, name, "_moving_mean");
    const CfTensor *variance = find(builder, name, "_moving_var");
    Affine affine = {0};
    for (int c = 0; c < gamma->shape[0]; c++) {
        affine.gain[c] = float_at(gamma, c) / sqrtf(float_at(variance, c) + epsilon);
        affine.offset[c] = float_at(beta, c) - affine.gain[c] * float_at(mean, c);
    }
    return affine;
}

CF_SIMD_CLONES static void unpack_row(const Builder *builder, const char *name, size_t row,
                                      size_t length, float *restrict out) {
    const int8_t *codes = (const int8_t *)find(builder, name, "_quantized")->values + row * length;
    const int8_t *zeros = find(builder, name, "_zero_point")->values;
    const CfTensor *scales = find(builder, name, "_scales");
    size_t block = row * ((length + BLOCK - 1) / BLOCK);
    for (size_t start = 0; start < length; start += BLOCK, block++) {
        float scale = float_at(scales, block), zero = zeros[block];
        for (size_t i = start; i < MIN(start + BLOCK, length); i++)
            out[i] = (codes[i] - zero) * scale;
    }
}

static CfLayer *add_layer(CfLayers *network, CfLayerKind kind, int channels, int filter, int stride,
                          int padding) {
    return cf_layers_add(network,
                         (CfLayer){kind, network->count - 1, .channels = channels, .filter = filter,
                                   .stride = stride, .padding = padding});
}

static void add_convolution(Builder *builder, const char *stem, CfLayerKind kind, int filter,
                            int stride) {
    g_autofree char *name = g_strconcat(stem, "_conv2d_weight", NULL);
    g_autofree char *normalisation = g_strconcat(stem, "_batchnorm", NULL);
    const int64_t *shape = find(builder, name, "_quantized")->shape;
    size_t channels = shape[0], length = shape[1];
    CfLayer *layer = add_layer(builder->network, kind, (int)channels, filter, stride, filter / 2);
    float *weights = cf_layers_add_slice(builder->network, &layer->weights, channels * length);
    Affine affine = read_normalisation(builder, normalisation, 1e-3f);
    float row[MOST_CHANNELS];
    for (size_t c = 0; c < channels; c++) {
        unpack_row(builder, name, c, length, row);
        for (size_t i = 0; i < length; i++)
            weights[kind == CF_LAYER_DEPTHWISE ? i * channels + c : c * length + i] =
                affine.gain[c] * row[i];
    }
    size_t size = channels * sizeof(float);
    memcpy(cf_layers_add_slice(builder->network, &layer->bias, channels), affine.offset, size);
    memcpy(cf_layers_add_slice(builder->network, &layer->slopes, channels),
           find(builder, stem, "_relu_gamma")->values, size);
}

/* It lies between two normalisations. */
static void add_dense(Builder *builder) {
    CfLayers *network = builder->network;
    const CfLayer *input = &network->layers[network->count - 1];
    size_t outputs = find(builder, "fc1", "_gamma")->shape[0];
    size_t length = cf_layer_size(input), taps = cf_layer_pixels(input);
    CfLayer *layer = add_layer(network, CF_LAYER_CONVOLUTION, (int)outputs, input->width, 1, 0);
    float *row = cf_layers_add_slice(network, &layer->weights, outputs * length),
          bias[MOST_CHANNELS];
    Affine before = read_normalisation(builder, "bn1", 2e-5f);
    Affine after = read_normalisation(builder, "fc1", 2e-5f);
    unpack_row(builder, "pre_fc1_bias", 0, outputs, bias);
    for (size_t o = 0; o < outputs; o++) {
        unpack_row(builder, "pre_fc1_weight", o, length, row);
        for (int c = 0; c < input->channels; c++, row += taps) {
            float sum = 0, gain = before.gain[c] * after.gain[o];
#pragma omp simd reduction(+ : sum)
            for (size_t tap = 0; tap < taps; tap++) {
                sum += row[tap];
                row[tap] *= gain;
            }
            bias[o] += sum * before.offset[c];
        }
        bias[o] = after.gain[o] * bias[o] + after.offset[o];
    }
    memcpy(cf_layers_add_slice(network, &layer->bias, outputs), bias, outputs * sizeof *bias);
}

static void add_stage(Builder *builder, int number) {
    g_autofree char *stem = g_strdup_printf("conv_%d", number);
    g_autofree char *depthwise = g_strconcat(stem, "_dw", NULL);
    bool halves = number == 3 || number == 5 || number == 7 || number == 13;
    add_convolution(builder, depthwise, CF_LAYER_DEPTHWISE, 3, halves ? 2 : 1);
    add_convolution(builder, stem, CF_LAYER_CONVOLUTION, 1, 1);
}

CfLayers *cf_sface_layers(GBytes *file) {
    g_autoptr(GHashTable) tensors = cf_onnx_tensors(file);
    Builder builder = {tensors, cf_layers_new(SIDE, SIDE, 2 * STAGES + 1)};
    for (int c = 0; c < 3; c++) {
        builder.network->input_scale[c] = 1 / 128.f;
        builder.network->input_shift[c] = -127.5f / 128;
    }
    add_convolution(&builder, "conv_1", CF_LAYER_CONVOLUTION, 3, 1);
    for (int stage = 2; stage <= STAGES; stage++)
        add_stage(&builder, stage);
    add_dense(&builder);
    return builder.network;
}
