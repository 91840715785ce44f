/* Writes an ONNX network of one picture input. Its values are numbered, and 0 is the input. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/network/tensor.h"

typedef struct {
    GString *message;
    int values;
    int last; /* the newest node's output, which is the next node's first input */
} CfOnnx;

/* A side of 0 may have any size. */
CfOnnx cf_onnx_start(int width, int height);

/* Copies the tensor's values. */
int cf_onnx_constant(CfOnnx *graph, const CfTensor *tensor);

/* `attributes` is like "group=4 strides=2,2 alpha=0.5". `others` is NULL or the further inputs, up
 * to a 0, with -1 for one that is left out. */
int cf_onnx_node(CfOnnx *graph, const char *kind, const char *attributes, const int *others);

/* A Conv node, with the same stride and padding both ways. A `bias` of 0 is none. */
int cf_onnx_convolution(CfOnnx *graph, int groups, int stride, int padding, int weights, int bias);

/* The file, whose output is the last node's. It ends `graph`, and the caller releases it. */
GBytes *cf_onnx_finish(CfOnnx *graph);

/* Maps the name of each constant in a file to a CfTensor. Their sizes are not checked, so the file
 * must be a known one. The caller owns the table, and `file` must outlive it. */
GHashTable *cf_onnx_tensors(GBytes *file);
