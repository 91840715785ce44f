/* Single-precision vectors and matrices: what models store and the daemon computes with. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Row-major and contiguous. All zero is the empty matrix. The caller clears every matrix that a
 * function returns, unless it is called a view. */
typedef struct {
    size_t rows, columns;
    float *values;
} CfMatrix;

CfMatrix cf_matrix_new(size_t rows, size_t columns); /* zeroed */
CfMatrix cf_matrix_copy(const CfMatrix *matrix);
void cf_matrix_clear(CfMatrix *matrix);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfMatrix, cf_matrix_clear)

static inline float *cf_matrix_row(const CfMatrix *matrix, size_t row) {
    return matrix->values + row * matrix->columns;
}

/* out = a b', for a of m x k and b of n x k; out holds m x n values. */
void cf_matrix_times_transposed(const CfMatrix *a, const CfMatrix *b, float *out);

float cf_dot(const float *a, const float *b, size_t count);

/* Scales to unit length and returns the former length. A zero vector stays zero. */
float cf_normalize(float *values, size_t count);

/* sum += factor * values */
void cf_add_scaled(float *sum, float factor, const float *values, size_t count);
void cf_scale(float *values, float factor, size_t count);

bool cf_all_finite(const float *values, size_t count);

/* The index of the largest magnitude among at least one value. */
size_t cf_largest_magnitude(const float *values, size_t count);

/* How many threads each product may use, for the whole process; returns the former number. Set 1
 * wherever products are called from several threads. */
int cf_set_product_threads(int count);

/* cf_parallel_for() for work that calls BLAS: each product stays on its caller's thread meanwhile.
 * It sets the process's number, so only one thread may enter at a time. */
void cf_parallel_for_blas(size_t count, void (*work)(size_t index, void *context), void *context);
