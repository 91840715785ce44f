/* An array of weights inside a network's file. */
#pragma once

#include <stdint.h>

enum { CF_MAX_RANK = 4 };

typedef enum { CF_FLOAT32, CF_UINT8, CF_INT8 } CfElementType; /* ONNX counts these from 1 */

typedef struct {
    int rank;
    int64_t shape[CF_MAX_RANK];
    const void *values; /* borrowed; contiguous, little-endian and perhaps unaligned */
    CfElementType type;
} CfTensor;
