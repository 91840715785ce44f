#include "core/runtime/network/layers.h"

#include "core/runtime/network/ir.h"

#include <math.h>

enum {
    HALF_FRACTION_BITS = 10,
    HALF_LEAST_EXPONENT = -14,
    HALF_LARGEST = 0x7bff,
    HALF_SIGN = 0x8000
};

static float from_half(uint16_t half) {
    int exponent = half >> HALF_FRACTION_BITS & 31, one = 1 << HALF_FRACTION_BITS;
    float value = ldexpf((float)(half % one + (exponent ? one : 0)),
                         MAX(exponent - 1, 0) + HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
    return half & HALF_SIGN ? -value : value;
}

/* A fraction that rounds up to 2 carries into the exponent, as it should. */
static uint16_t to_half(float value) {
    int exponent = MAX(ilogbf(fmaxf(fabsf(value), 1e-30f)), HALF_LEAST_EXPONENT);
    long bits = lrintf(ldexpf(fabsf(value), HALF_FRACTION_BITS - exponent)) +
                ((long)(exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS);
    return MIN(bits, HALF_LARGEST) | (signbit(value) ? HALF_SIGN : 0);
}

static float stored_value(const uint8_t *bin, const CfSlice *slice, size_t index) {
    uint16_t half = 0;
    float single = 0;
    if (slice->is_half)
        memcpy(&half, bin + slice->file_offset + index * sizeof half, sizeof half);
    else
        memcpy(&single, bin + slice->file_offset + index * sizeof single, sizeof single);
    return slice->is_half ? from_half(half) : single;
}

static void store_value(uint8_t *bin, const CfSlice *slice, size_t index, float value) {
    uint16_t half = to_half(value);
    if (slice->is_half)
        memcpy(bin + slice->file_offset + index * sizeof half, &half, sizeof half);
    else
        memcpy(bin + slice->file_offset + index * sizeof value, &value, sizeof value);
}

/* Where the file's value number `index` lies in the parameters: depthwise weights are transposed.
 */
static size_t place_of(const CfLayer *layer, const CfSlice *slice, size_t index) {
    size_t taps = (size_t)layer->filter * layer->filter;
    if (layer->kind != CF_LAYER_DEPTHWISE || slice != &layer->weights)
        return slice->start + index;
    return slice->start + index % taps * layer->channels + index / taps;
}

/* Turns operations into layers. A constant sum or a slope joins the convolution before it. */
typedef struct {
    CfLayers *network;
    int *layer_of; /* for each operation, the layer that holds its output, or -1 for a constant */
    GHashTable *offsets; /* of the slices so far; tuning would tear apart one that is shared */
} Builder;

static bool is_type(const CfOperation *operation, const char *type) {
    return operation && g_str_equal(operation->type, type);
}

static bool read_constant(const Builder *builder, const CfOperation *operation, size_t count,
                          CfSlice *slice) {
    const CfOperation *constant = is_type(operation, "Convert") ? operation->inputs[0] : operation;
    if (!is_type(constant, "Const") || cf_operation_size(constant) != count)
        return false;
    const char *type = cf_operation_text(constant, "element_type");
    long offset = cf_operation_number(constant, "offset");
    *slice = (CfSlice){0, count, offset, g_str_equal(type, "f16")};
    return (slice->is_half || g_str_equal(type, "f32")) && offset >= 0 &&
           offset + count * (slice->is_half ? 2 : 4) <= g_bytes_get_size(builder->network->bin);
}

static bool add_parameters(Builder *builder, const CfOperation *operation, size_t count,
                           CfSlice *slice) {
    if (!read_constant(builder, operation, count, slice))
        return false;
    slice->start = builder->network->parameter_count;
    builder->network->parameter_count += count;
    return g_hash_table_add(builder->offsets, g_strdup_printf("%zu", slice->file_offset));
}

static CfLayer *layer_into(const Builder *builder, const CfOperation *operation, int port) {
    const CfOperation *source = operation->inputs[port];
    int index = source ? builder->layer_of[source->index] : -1;
    return index < 0 ? NULL : &builder->network->layers[index];
}

static int number_of(const Builder *builder, const CfLayer *layer) {
    return layer ? (int)(layer - builder->network->layers) : 0;
}

static CfLayer *add_layer(Builder *builder, const CfOperation *operation, CfLayerKind kind,
                          int height, int width, int channels) {
    CfLayers *network = builder->network;
    builder->layer_of[operation->index] = network->count;
    network->layers[network->count] =
        (CfLayer){kind,
                  number_of(builder, layer_into(builder, operation, 0)),
                  number_of(builder, layer_into(builder, operation, 1)),
                  height,
                  width,
                  channels,
                  .slope = 1};
    return &network->layers[network->count++];
}

static bool add_convolution(Builder *builder, const CfOperation *operation, const CfLayer *input) {
    const CfOperation *weights = operation->inputs[1];
    bool depthwise = is_type(operation, "GroupConvolution");
    long stride = cf_operation_number(operation, "strides");
    long padding = cf_operation_number(operation, "pads_begin");
    if (!weights || weights->rank < 4 || operation->rank != 4 || stride < 1 || padding < 0 ||
        cf_operation_number(operation, "dilations") != 1 ||
        !g_str_equal(cf_operation_text(operation, "auto_pad"), "explicit"))
        return false;
    CfLayer *layer =
        add_layer(builder, operation, depthwise ? CF_LAYER_DEPTHWISE : CF_LAYER_CONVOLUTION,
                  operation->sides[2], operation->sides[3], operation->sides[1]);
    layer->filter = weights->sides[weights->rank - 1];
    layer->stride = (int)stride;
    layer->padding = (int)padding;
    bool pointwise = layer->filter == 1 && layer->height == input->height &&
                     layer->width == input->width && stride == 1;
    size_t count = (size_t)layer->channels * layer->filter * layer->filter;
    return layer->filter * layer->filter <= CF_MOST_TAPS &&
           (depthwise ? layer->channels == input->channels
                      : pointwise || input->kind == CF_LAYER_INPUT) &&
           add_parameters(builder, weights, depthwise ? count : count * input->channels,
                          &layer->weights);
}

static bool scale_input(Builder *builder, const CfOperation *operation) {
    CfLayers *network = builder->network;
    CfSlice slice;
    if (!read_constant(builder, operation->inputs[1], 3, &slice))
        return false;
    for (size_t c = 0; c < 3; c++) {
        float value = stored_value(g_bytes_get_data(network->bin, NULL), &slice, c);
        bool adds = is_type(operation, "Add");
        network->input_scale[c] *= adds ? 1 : value;
        network->input_shift[c] =
            adds ? network->input_shift[c] + value : network->input_shift[c] * value;
    }
    return true;
}

/* An operation with a constant, which changes the layer before it. */
static bool join_layer(Builder *builder, const CfOperation *operation, CfLayer *layer) {
    builder->layer_of[operation->index] = number_of(builder, layer);
    if (operation->inputs[0]->readers != 1 || layer->slope != 1)
        return false;
    if (layer->kind == CF_LAYER_INPUT)
        return !is_type(operation, "PReLU") && scale_input(builder, operation);
    if (!layer->weights.count || is_type(operation, "Multiply"))
        return false;
    if (is_type(operation, "Add"))
        return !layer->bias.count &&
               add_parameters(builder, operation->inputs[1], layer->channels, &layer->bias);
    CfSlice slope;
    if (!read_constant(builder, operation->inputs[1], 1, &slope))
        return false;
    layer->slope = stored_value(g_bytes_get_data(builder->network->bin, NULL), &slope, 0);
    return true;
}

static bool add_pair(Builder *builder, const CfOperation *operation, const CfLayer *input,
                     const CfLayer *other) {
    bool is_sum = is_type(operation, "Add");
    add_layer(builder, operation, is_sum ? CF_LAYER_SUM : CF_LAYER_GATE, input->height,
              input->width, input->channels);
    return !is_type(operation, "PReLU") && input != other && other->channels == input->channels &&
           cf_layer_pixels(other) == (is_sum ? cf_layer_pixels(input) : 1);
}

static bool add_operation(Builder *builder, const CfOperation *operation) {
    builder->layer_of[operation->index] = -1;
    CfLayer *input = layer_into(builder, operation, 0), *other = layer_into(builder, operation, 1);
    const int *sides = operation->sides;
    if (is_type(operation, "Parameter"))
        return builder->network->count == 0 && operation->rank == 4 && sides[1] == 3 &&
               add_layer(builder, operation, CF_LAYER_INPUT, sides[2], sides[3], 3);
    if (!input)
        return is_type(operation, "Const") || is_type(operation, "Convert");
    if (is_type(operation, "Result"))
        return number_of(builder, input) == builder->network->count - 1;
    if (is_type(operation, "Convolution") || is_type(operation, "GroupConvolution"))
        return add_convolution(builder, operation, input);
    if (is_type(operation, "Add") || is_type(operation, "Multiply") || is_type(operation, "PReLU"))
        return other ? add_pair(builder, operation, input, other)
                     : join_layer(builder, operation, input);
    if (is_type(operation, "Sigmoid"))
        return add_layer(builder, operation, CF_LAYER_SIGMOID, input->height, input->width,
                         input->channels);
    return is_type(operation, "AvgPool") && cf_operation_number(operation, "pads_begin") == 0 &&
           input->height == input->width &&
           cf_operation_number(operation, "kernel") == input->width &&
           add_layer(builder, operation, CF_LAYER_MEAN, 1, 1, input->channels);
}

static void load_parameters(CfLayers *network) {
    const uint8_t *bin = g_bytes_get_data(network->bin, NULL);
    network->parameters = g_new(float, network->parameter_count);
    for (const CfLayer *layer = network->layers; layer < network->layers + network->count; layer++)
        for (const CfSlice *slice = &layer->weights; slice; slice = cf_next_slice(layer, slice))
            for (size_t i = 0; i < slice->count; i++)
                network->parameters[place_of(layer, slice, i)] = stored_value(bin, slice, i);
}

CfLayers *cf_layers_read(const CfNetworkFiles *files, GError **error) {
    if (!files->weights)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "it is not an OpenVINO IR");
    g_autoptr(GPtrArray) operations = cf_ir_read(files->graph, error);
    if (!operations)
        return NULL;
    g_autoptr(CfLayers) network = g_new(CfLayers, 1);
    *network = (CfLayers){.layers = g_new0(CfLayer, operations->len),
                          .input_scale = {1, 1, 1},
                          .bin = g_bytes_ref(files->weights)};
    g_autofree int *layer_of = g_new0(int, operations->len);
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Builder builder = {network, layer_of, offsets};
    for (guint i = 0; i < operations->len; i++) {
        const CfOperation *operation = operations->pdata[i];
        if (!add_operation(&builder, operation))
            return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                                "its layer %u, a %s, is of a form that cannot be trained", i,
                                operation->type);
    }
    if (network->parameter_count == 0)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "it has no convolution");
    load_parameters(network);
    return g_steal_pointer(&network);
}

void cf_layers_free(CfLayers *layers) {
    if (!layers)
        return;
    g_free(layers->layers);
    g_free(layers->parameters);
    g_clear_pointer(&layers->bin, g_bytes_unref);
    g_free(layers);
}

GBytes *cf_layers_write(const CfLayers *layers, const float *parameters) {
    size_t size = g_bytes_get_size(layers->bin);
    uint8_t *bin = g_memdup2(g_bytes_get_data(layers->bin, NULL), size);
    for (const CfLayer *layer = layers->layers; layer < layers->layers + layers->count; layer++)
        for (const CfSlice *slice = &layer->weights; slice; slice = cf_next_slice(layer, slice))
            for (size_t i = 0; i < slice->count; i++)
                store_value(bin, slice, i, parameters[place_of(layer, slice, i)]);
    return g_bytes_new_take(bin, size);
}
