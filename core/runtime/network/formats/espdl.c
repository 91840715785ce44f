/* Espressif's .espdl: sixteen bytes, and then FlatBuffers with the tables of ONNX. A value is its
 * integer times two to the exponent of its tensor. Filters have the sides height, width, inputs,
 * outputs, and are stored as outputs / 16, height, width, inputs, 16. */
#include "core/runtime/network/formats/readers.h"

#include <math.h>

enum { PREAMBLE = 16, SIDE = 112, LANES = 16, INT8 = 3 };

/* The slots of the fields that are read. */
enum { ROOT_GRAPH = 7, GRAPH_NODES = 0, GRAPH_TENSORS = 2 };
enum { NODE_INPUTS = 0, NODE_OUTPUTS = 1, NODE_OPERATOR = 3, NODE_ATTRIBUTES = 5 };
enum { ATTRIBUTE_NAME = 0, ATTRIBUTE_INTEGERS = 11 };
enum { TENSOR_SIDES = 0, TENSOR_TYPE = 1, TENSOR_NAME = 6, TENSOR_DATA = 8, TENSOR_EXPONENTS = 13 };

/* A table, or a vector, which starts with its length. A string is a vector that ends in a NUL. */
typedef const uint8_t *Object;

static int32_t int32_at(const uint8_t *at) {
    int32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static Object follow(const uint8_t *offset) {
    return offset + int32_at(offset);
}

/* A table starts with the distance back to a list of where its fields lie. */
static const uint8_t *field(Object table, int slot) {
    const uint8_t *place = table - int32_at(table) + 4 + 2 * slot;
    return table + (place[0] | place[1] << 8);
}

static int length_of(Object table, int slot) {
    return int32_at(follow(field(table, slot)));
}

static const uint8_t *contents(Object table, int slot) {
    return follow(field(table, slot)) + 4;
}

static Object item(Object table, int slot, int index) {
    return follow(contents(table, slot) + 4 * index);
}

/* Of a vector of 64-bit integers, all of which are small. */
static int integer(Object table, int slot, int index) {
    return int32_at(contents(table, slot) + 8 * index);
}

static char *name_at(Object node, int slot, int index) {
    return (char *)item(node, slot, index) + 4;
}

typedef struct {
    Object graph;
    GHashTable *layer_of; /* from the name of a node's output to the number of its layer */
    CfLayers *network;
} Builder;

static Object find_named(Object table, int slot, int name_slot, const char *name) {
    int index = 0;
    while (!g_str_equal(contents(item(table, slot, index), name_slot), name))
        index++;
    return item(table, slot, index);
}

static int attribute(Object node, const char *name) {
    return integer(find_named(node, NODE_ATTRIBUTES, ATTRIBUTE_NAME, name), ATTRIBUTE_INTEGERS, 0);
}

static Object tensor_into(const Builder *builder, Object node, int port) {
    return find_named(builder->graph, GRAPH_TENSORS, TENSOR_NAME, name_at(node, NODE_INPUTS, port));
}

static int layer_into(const Builder *builder, Object node, int port) {
    const char *name = name_at(node, NODE_INPUTS, port);
    return GPOINTER_TO_INT(g_hash_table_lookup(builder->layer_of, name));
}

static float step_of(Object tensor) {
    return ldexpf(1, integer(tensor, TENSOR_EXPONENTS, 0));
}

static void add_vector(CfLayers *network, Object tensor, CfSlice *slice) {
    int count = integer(tensor, TENSOR_SIDES, 0);
    bool is_narrow = int32_at(field(tensor, TENSOR_TYPE)) == INT8;
    const uint8_t *codes = contents(tensor, TENSOR_DATA);
    float *values = cf_layers_add_slice(network, slice, count), step = step_of(tensor);
    for (int i = 0; i < count; i++)
        values[i] = step * (float)(is_narrow ? (int8_t)codes[i] : int32_at(codes + 4 * i));
}

static void add_filters(CfLayers *network, Object tensor, CfLayer *layer) {
    bool depthwise = layer->kind == CF_LAYER_DEPTHWISE;
    size_t taps = (size_t)integer(tensor, TENSOR_SIDES, 0) * integer(tensor, TENSOR_SIDES, 1);
    size_t outputs = layer->channels, inputs = depthwise ? 1 : integer(tensor, TENSOR_SIDES, 2);
    size_t output_step = depthwise ? 1 : inputs * taps, tap_step = depthwise ? outputs : 1;
    const int8_t *codes = (const int8_t *)contents(tensor, TENSOR_DATA);
    float *values = cf_layers_add_slice(network, &layer->weights, outputs * inputs * taps);
    float step = step_of(tensor);
    for (size_t first = 0; first < outputs; first += LANES)
        for (size_t tap = 0; tap < taps; tap++)
            for (size_t input = 0; input < inputs; input++)
                for (size_t output = first; output < first + LANES; output++)
                    values[output * output_step + input * taps + tap * tap_step] =
                        step * (float)*codes++;
}

/* The dense layer reads the last map with channels first, so it is a filter as large as that. */
static void add_convolution(Builder *builder, Object node, bool is_dense) {
    Object filters = tensor_into(builder, node, 1);
    int input = layer_into(builder, node, 0), outputs = integer(filters, TENSOR_SIDES, 3);
    CfLayer *layer = cf_layers_add(
        builder->network, (CfLayer){outputs == 1 ? CF_LAYER_DEPTHWISE : CF_LAYER_CONVOLUTION, input,
                                    .channels = outputs,
                                    .filter = is_dense ? builder->network->layers[input].width
                                                       : integer(filters, TENSOR_SIDES, 0),
                                    .stride = is_dense ? 1 : attribute(node, "strides"),
                                    .padding = is_dense ? 0 : attribute(node, "pads")});
    add_filters(builder->network, filters, layer);
    add_vector(builder->network, tensor_into(builder, node, 2), &layer->bias);
}

/* A node that adds no layer reads the newest one, and is a part of it. */
static void add_node(Builder *builder, Object node) {
    CfLayers *network = builder->network;
    const char *kind = (const char *)contents(node, NODE_OPERATOR);
    if (g_str_equal(kind, "Conv") || g_str_equal(kind, "Gemm"))
        add_convolution(builder, node, g_str_equal(kind, "Gemm"));
    else if (g_str_equal(kind, "Add"))
        cf_layers_add(network, (CfLayer){CF_LAYER_SUM, layer_into(builder, node, 0),
                                         layer_into(builder, node, 1)});
    else if (g_str_equal(kind, "PRelu"))
        add_vector(network, tensor_into(builder, node, 1),
                   &network->layers[network->count - 1].slopes);
    g_hash_table_insert(builder->layer_of, name_at(node, NODE_OUTPUTS, 0),
                        GINT_TO_POINTER(network->count - 1));
}

CfLayers *cf_espdl_layers(GBytes *file) {
    Object root = follow((const uint8_t *)g_bytes_get_data(file, NULL) + PREAMBLE);
    Object graph = follow(field(root, ROOT_GRAPH));
    int nodes = length_of(graph, GRAPH_NODES);
    g_autoptr(GHashTable) layer_of = g_hash_table_new(g_str_hash, g_str_equal);
    Builder builder = {graph, layer_of, cf_layers_new(SIDE, SIDE, nodes + 1)};
    for (int c = 0; c < 3; c++) {
        builder.network->input_scale[c] = 1 / 127.5f;
        builder.network->input_shift[c] = -1;
    }
    for (int i = 0; i < nodes; i++)
        add_node(&builder, item(graph, GRAPH_NODES, i));
    return builder.network;
}
