/* Writes small ONNX networks with random weights. Each node reads the one before it. */
#pragma once

#include "core/runtime/network/onnx.h"

typedef struct {
    CfOnnx onnx;
    GRand *random;
} Graph;

/* A side of 0 may have any size. */
Graph graph_start(int width, int height);

/* A constant between `low` and `high`. `shape` is like "16 3 3 3". */
int graph_constant(Graph *graph, const char *shape, float low, float high);

/* `attributes` is like "group=4 strides=2,2"; `others` are further inputs, up to a 0, with -1 for
 * one that is left out. */
int graph_node(Graph *graph, const char *kind, const char *attributes, const int *others);

GBytes *graph_finish(Graph *graph);
