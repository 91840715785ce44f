/* Turns the operations of an IR into layers. A constant sum or a slope joins the convolution before
 * it. */
#include "core/runtime/network/formats/ir.h"
#include "core/runtime/network/formats/readers.h"

#include <math.h>

enum { HALF_FRACTION_BITS = 10, HALF_LEAST_EXPONENT = -14, HALF_SPECIAL = 31, HALF_SIGN = 0x8000 };

static float from_half(uint16_t half) {
    int exponent = half >> HALF_FRACTION_BITS & HALF_SPECIAL, one = 1 << HALF_FRACTION_BITS;
    float value = ldexpf((float)(half % one + (exponent ? one : 0)),
                         MAX(exponent - 1, 0) + HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
    return exponent == HALF_SPECIAL ? NAN : half & HALF_SIGN ? -value : value;
}

/* An array in the .bin. */
typedef struct {
    const uint8_t *bytes;
    bool is_half;
} Constant;

static float value_at(Constant constant, size_t index) {
    uint16_t half = 0;
    float single = 0;
    if (constant.is_half)
        memcpy(&half, constant.bytes + index * sizeof half, sizeof half);
    else
        memcpy(&single, constant.bytes + index * sizeof single, sizeof single);
    return constant.is_half ? from_half(half) : single;
}

typedef struct {
    GBytes *bin;
    CfLayers *network; /* NULL until the input is met */
    int most_layers;
    int *layer_of; /* for each operation, the layer that holds its output, or -1 for a constant */
} Builder;

static bool is_type(const CfOperation *operation, const char *type) {
    return operation && g_str_equal(operation->type, type);
}

/* The second input of `operation`, if that is a constant of `count` values. */
static bool find_constant(const Builder *builder, const CfOperation *operation, size_t count,
                          Constant *constant) {
    const CfOperation *source = operation->inputs[1];
    source = is_type(source, "Convert") ? source->inputs[0] : source;
    if (!is_type(source, "Const") || cf_operation_size(source) != count)
        return false;
    const char *type = cf_operation_text(source, "element_type");
    long offset = cf_operation_number(source, "offset");
    bool is_half = g_str_equal(type, "f16");
    if (!(is_half || g_str_equal(type, "f32")) || offset < 0 ||
        offset + count * (is_half ? 2 : 4) > g_bytes_get_size(builder->bin))
        return false;
    *constant = (Constant){(const uint8_t *)g_bytes_get_data(builder->bin, NULL) + offset, is_half};
    return true;
}

static CfLayer *layer_into(const Builder *builder, const CfOperation *operation, int port) {
    const CfOperation *source = operation->inputs[port];
    int index = source && builder->network ? builder->layer_of[source->index] : -1;
    return index < 0 ? NULL : &builder->network->layers[index];
}

static int number_of(const Builder *builder, const CfLayer *layer) {
    return layer ? (int)(layer - builder->network->layers) : 0;
}

static CfLayer *add_layer(Builder *builder, const CfOperation *operation, CfLayer layer) {
    layer.input = number_of(builder, layer_into(builder, operation, 0));
    layer.other = number_of(builder, layer_into(builder, operation, 1));
    builder->layer_of[operation->index] = builder->network->count;
    return cf_layers_add(builder->network, layer);
}

/* The file has depthwise weights as channels x taps. */
static bool add_weights(Builder *builder, const CfOperation *operation, CfLayer *layer) {
    bool depthwise = layer->kind == CF_LAYER_DEPTHWISE;
    size_t taps = (size_t)layer->filter * layer->filter, channels = layer->channels;
    size_t count =
        channels * taps * (depthwise ? 1 : builder->network->layers[layer->input].channels);
    Constant constant;
    if (!find_constant(builder, operation, count, &constant))
        return false;
    float *values = cf_layers_add_slice(builder->network, &layer->weights, count);
    for (size_t i = 0; i < count; i++)
        values[depthwise ? i % taps * channels + i / taps : i] = value_at(constant, i);
    return true;
}

static bool add_convolution(Builder *builder, const CfOperation *operation) {
    const CfOperation *weights = operation->inputs[1];
    const int *sides = operation->sides;
    long stride = cf_operation_number(operation, "strides");
    long padding = cf_operation_number(operation, "pads_begin");
    if (!weights || weights->rank < 4 || operation->rank != 4 || stride < 1 ||
        stride > CF_MOST_TAPS || padding < 0 || padding > CF_MOST_TAPS ||
        cf_operation_number(operation, "pads_end") != padding ||
        cf_operation_number(operation, "dilations") != 1 ||
        !g_str_equal(cf_operation_text(operation, "auto_pad"), "explicit"))
        return false;
    CfLayer *layer = add_layer(
        builder, operation,
        (CfLayer){is_type(operation, "Convolution") ? CF_LAYER_CONVOLUTION : CF_LAYER_DEPTHWISE,
                  .channels = sides[1], .filter = weights->sides[weights->rank - 1],
                  .stride = (int)stride, .padding = (int)padding});
    return layer->filter * layer->filter <= CF_MOST_TAPS && layer->channels == sides[1] &&
           layer->height == sides[2] && layer->width == sides[3] &&
           add_weights(builder, operation, layer);
}

static bool scale_input(Builder *builder, const CfOperation *operation) {
    CfLayers *network = builder->network;
    Constant constant;
    if (!find_constant(builder, operation, 3, &constant))
        return false;
    for (size_t c = 0; c < 3; c++) {
        float value = value_at(constant, c);
        bool adds = is_type(operation, "Add");
        network->input_scale[c] *= adds ? 1 : value;
        network->input_shift[c] =
            adds ? network->input_shift[c] + value : network->input_shift[c] * value;
    }
    return true;
}

/* The constant has a value for each channel, or one for all. */
static bool add_per_channel(Builder *builder, const CfOperation *operation, size_t channels,
                            CfSlice *slice) {
    Constant constant;
    bool is_shared = find_constant(builder, operation, 1, &constant);
    if (slice->count || !(is_shared || find_constant(builder, operation, channels, &constant)))
        return false;
    float *values = cf_layers_add_slice(builder->network, slice, channels);
    for (size_t c = 0; c < channels; c++)
        values[c] = value_at(constant, is_shared ? 0 : c);
    return true;
}

/* An operation with a constant, which changes the layer before it. */
static bool join_layer(Builder *builder, const CfOperation *operation, CfLayer *layer) {
    builder->layer_of[operation->index] = number_of(builder, layer);
    if (operation->inputs[0]->readers != 1 || layer->slopes.count)
        return false;
    if (layer->kind == CF_LAYER_INPUT)
        return !is_type(operation, "PReLU") && scale_input(builder, operation);
    return layer->weights.count && !is_type(operation, "Multiply") &&
           add_per_channel(builder, operation, layer->channels,
                           is_type(operation, "Add") ? &layer->bias : &layer->slopes);
}

static bool add_pair(Builder *builder, const CfOperation *operation, const CfLayer *input,
                     const CfLayer *other) {
    bool is_sum = is_type(operation, "Add");
    add_layer(builder, operation, (CfLayer){is_sum ? CF_LAYER_SUM : CF_LAYER_GATE});
    return !is_type(operation, "PReLU") && input != other && other->channels == input->channels &&
           cf_layer_pixels(other) == (is_sum ? cf_layer_pixels(input) : 1);
}

static bool add_input(Builder *builder, const CfOperation *operation) {
    const int *sides = operation->sides;
    if (builder->network || operation->rank != 4 || sides[1] != 3)
        return false;
    builder->layer_of[operation->index] = 0;
    builder->network = cf_layers_new(sides[2], sides[3], builder->most_layers);
    return true;
}

static bool add_operation(Builder *builder, const CfOperation *operation) {
    builder->layer_of[operation->index] = -1;
    CfLayer *input = layer_into(builder, operation, 0), *other = layer_into(builder, operation, 1);
    if (is_type(operation, "Parameter"))
        return add_input(builder, operation);
    if (!input)
        return is_type(operation, "Const") || is_type(operation, "Convert");
    if (is_type(operation, "Result"))
        return number_of(builder, input) == builder->network->count - 1;
    if (is_type(operation, "Convolution") || is_type(operation, "GroupConvolution"))
        return add_convolution(builder, operation);
    if (is_type(operation, "Add") || is_type(operation, "Multiply") || is_type(operation, "PReLU"))
        return other ? add_pair(builder, operation, input, other)
                     : join_layer(builder, operation, input);
    if (is_type(operation, "Sigmoid"))
        return add_layer(builder, operation, (CfLayer){CF_LAYER_SIGMOID});
    return is_type(operation, "AvgPool") && cf_operation_number(operation, "pads_begin") == 0 &&
           input->height == input->width &&
           cf_operation_number(operation, "kernel") == input->width &&
           add_layer(builder, operation, (CfLayer){CF_LAYER_MEAN});
}

static bool add_operations(Builder *builder, const GPtrArray *operations, GError **error) {
    for (guint i = 0; i < operations->len; i++) {
        const CfOperation *operation = operations->pdata[i];
        if (!add_operation(builder, operation))
            return cf_fail(error, CF_ERROR_BAD_MODEL,
                           "its layer %u, a %s, is of a form that cannot be trained", i,
                           operation->type);
    }
    return (builder->network && builder->network->parameter_count) ||
           cf_fail(error, CF_ERROR_BAD_MODEL, "it has no convolution");
}

CfLayers *cf_ir_layers(const CfNetworkFiles *files, GError **error) {
    if (!files->weights)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "it is not an OpenVINO IR");
    g_autoptr(GPtrArray) operations = cf_ir_read(files->graph, error);
    if (!operations)
        return NULL;
    g_autofree int *layer_of = g_new0(int, operations->len);
    Builder builder = {files->weights, NULL, (int)operations->len, layer_of};
    if (!add_operations(&builder, operations, error))
        g_clear_pointer(&builder.network, cf_layers_free);
    return builder.network;
}
