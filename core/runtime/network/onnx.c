/* Protocol buffers, with the field numbers of onnx.proto. */
#include "core/runtime/network/onnx.h"

#include <stdlib.h>

static void put_varint(GString *message, uint64_t number) {
    for (; number > 127; number >>= 7)
        g_string_append_c(message, number | 128);
    g_string_append_c(message, number);
}

static GString *put_number(GString *message, int field, int64_t number) {
    put_varint(message, field << 3);
    put_varint(message, number);
    return message;
}

/* Takes `part` over. */
static GString *put_part(GString *message, int field, GString *part) {
    put_varint(message, field << 3 | 2);
    put_varint(message, part->len);
    g_string_append_len(message, part->str, part->len);
    g_string_free(part, TRUE);
    return message;
}

static GString *empty(void) {
    return g_string_new(NULL);
}

static GString *name_of(int value) {
    GString *name = empty();
    if (value >= 0)
        g_string_printf(name, "v%d", value);
    return name;
}

static GString *value_info(int value, GString *float_tensor) {
    put_number(float_tensor, 1, 1);
    return put_part(put_part(empty(), 1, name_of(value)), 2, put_part(empty(), 1, float_tensor));
}

CfOnnx cf_onnx_start(int width, int height) {
    GString *shape = empty();
    int sizes[] = {1, 3, height, width};
    for (int i = 0; i < 4; i++)
        put_part(shape, 1, sizes[i] ? put_number(empty(), 1, sizes[i]) : empty());
    GString *message = put_part(empty(), 11, value_info(0, put_part(empty(), 2, shape)));
    return (CfOnnx){message};
}

int cf_onnx_constant(CfOnnx *graph, const CfTensor *tensor) {
    GString *message =
        put_number(put_part(empty(), 8, name_of(++graph->values)), 2, tensor->type + 1);
    gssize size = tensor->type == CF_FLOAT32 ? sizeof(float) : 1;
    for (int i = 0; i < tensor->rank; i++) {
        put_number(message, 1, tensor->shape[i]);
        size *= tensor->shape[i];
    }
    put_part(message, 9, g_string_new_len(tensor->values, size));
    put_part(graph->message, 5, message);
    return graph->values;
}

static GString *attribute(const char *text) {
    g_auto(GStrv) words = g_strsplit_set(text, "=,", -1);
    GString *message = put_part(empty(), 1, g_string_new(words[0]));
    if (g_ascii_isalpha(*words[1]))
        return put_number(put_part(message, 4, g_string_new(words[1])), 20, 3);
    if (strchr(words[1], '.')) {
        float value = (float)g_ascii_strtod(words[1], NULL);
        put_varint(message, 2 << 3 | 5);
        return put_number(g_string_append_len(message, (char *)&value, sizeof value), 20, 1);
    }
    for (char **word = words + 1; *word; word++)
        put_number(message, words[2] ? 8 : 3, atoi(*word));
    return put_number(message, 20, words[2] ? 7 : 2);
}

int cf_onnx_node(CfOnnx *graph, const char *kind, const char *attributes, const int *others) {
    GString *node = put_part(put_part(empty(), 4, g_string_new(kind)), 1, name_of(graph->last));
    for (; others && *others; others++)
        put_part(node, 1, name_of(*others));
    g_auto(GStrv) list = g_strsplit(attributes, " ", -1);
    for (char **text = list; *text; text++)
        put_part(node, 5, attribute(*text));
    graph->last = ++graph->values;
    put_part(graph->message, 1, put_part(node, 2, name_of(graph->last)));
    return graph->last;
}

int cf_onnx_convolution(CfOnnx *graph, int groups, int stride, int padding, int weights, int bias) {
    g_autofree char *attributes =
        g_strdup_printf("group=%d strides=%d,%d pads=%d,%d,%d,%d", groups, stride, stride, padding,
                        padding, padding, padding);
    return cf_onnx_node(graph, "Conv", attributes, (int[]){weights, bias, 0});
}

GBytes *cf_onnx_finish(CfOnnx *graph) {
    put_part(graph->message, 12, value_info(graph->last, empty()));
    GString *model = put_part(put_number(empty(), 1, 7), 8, put_number(empty(), 2, 13));
    return g_string_free_to_bytes(put_part(model, 7, graph->message));
}
