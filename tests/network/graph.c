#include "tests/network/graph.h"

#include <stdlib.h>

Graph graph_start(int width, int height) {
    return (Graph){cf_onnx_start(width, height), g_rand_new_with_seed(1)};
}

int graph_constant(Graph *graph, const char *shape, float low, float high) {
    g_auto(GStrv) sizes = g_strsplit(shape, " ", -1);
    CfTensor tensor = {0};
    size_t count = 1;
    for (char **size = sizes; *size; size++)
        count *= tensor.shape[tensor.rank++] = atoi(*size);
    g_autofree float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)g_rand_double_range(graph->random, low, high);
    tensor.values = (const uint8_t *)values;
    return cf_onnx_constant(&graph->onnx, &tensor);
}

int graph_node(Graph *graph, const char *kind, const char *attributes, const int *others) {
    return cf_onnx_node(&graph->onnx, kind, attributes, others);
}

GBytes *graph_finish(Graph *graph) {
    g_rand_free(graph->random);
    return cf_onnx_finish(&graph->onnx);
}
