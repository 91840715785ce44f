/* The arithmetic of the steps, one output row at a time. */
#pragma once

#include "core/network/fused/plan.h"

/* A kernel may read, and will not use, this many pixels of output past the end of a row. */
enum { CF_OVERRUN = 16 };

/* Rows of pixels, each of `lanes` floats, with a pixel on either side for padding. */
typedef struct {
    int width, height, lanes, channels;
    int kept;      /* the last so many rows are held, in a ring */
    size_t stride; /* floats from one row to the next */
    float *values;
    const float *zeros; /* stands in for rows outside */
} CfRows;

static inline float *cf_row(const CfRows *rows, int y) {
    bool inside = y >= 0 && y < rows->height;
    return (inside ? rows->values + y % rows->kept * rows->stride : (float *)rows->zeros) +
           rows->lanes;
}

/* Whether this processor has the kernels' instructions, and gains by them. */
bool cf_kernels_available(void);

/* Replaces a step's weights with the layout that its kernel reads. */
void cf_kernel_pack(CfStep *step, CfStep *input);

/* Row `y` of any step but the input. `scratch` has room for the step's window of input rows. */
void cf_kernel_run(const CfStep *step, const CfRows *input, const CfRows *second, int y,
                   const CfRows *output, void *scratch);

/* All the values that count, without gaps. */
void cf_rows_copy(const CfRows *rows, bool channels_last, float *out);
