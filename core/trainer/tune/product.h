/* The matrix products of a 1 x 1 convolution: C = A B + D.
 *
 * They are thin, with an inner side of 64 to 512, so OpenBLAS spends a quarter of its time on
 * packing both factors and on clearing C. Tiles of 6 x 16, or of 6 x 64 with AVX-512, are therefore
 * summed in registers here, straight from A. Other shapes and processors go to OpenBLAS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Contiguous and row-major; a transposed factor is stored with its sides exchanged. */
typedef struct {
    const float *values;
    bool transposed;
} CfFactor;

typedef struct {
    int rows, columns, inner; /* A is rows x inner, and B is inner x columns */
    CfFactor a, b;
    /* D, or NULL for zero. It may be C itself; with a `d_step` of 0 it is one row, as a bias is. */
    const float *d;
    size_t d_step;
} CfProduct;

void cf_product_compute(const CfProduct *product, float *c);
