#include "core/runtime/linalg/matrix.h"

#include "core/runtime/base/memory.h"
#include "core/runtime/base/parallel.h"

#include <cblas.h>
#include <math.h>

static CfMatrix on_huge_pages(CfMatrix matrix) {
    cf_on_huge_pages(matrix.values, matrix.rows * matrix.columns * sizeof(float));
    return matrix;
}

CfMatrix cf_matrix_new(size_t rows, size_t columns) {
    return on_huge_pages((CfMatrix){rows, columns, g_new0(float, rows *columns)});
}

CfMatrix cf_matrix_copy(const CfMatrix *matrix) {
    size_t count = matrix->rows * matrix->columns;
    CfMatrix copy = on_huge_pages((CfMatrix){matrix->rows, matrix->columns, g_new(float, count)});
    if (count)
        memcpy(copy.values, matrix->values, count * sizeof(float));
    return copy;
}

void cf_matrix_clear(CfMatrix *matrix) {
    g_free(matrix->values);
    *matrix = (CfMatrix){0};
}

void cf_matrix_times_transposed(const CfMatrix *a, const CfMatrix *b, float *out) {
    int m = (int)a->rows, n = (int)b->rows, k = (int)a->columns;
    if (m == 1)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, n, k, 1, b->values, k, a->values, 1, 0, out, 1);
    else if (m > 0 && n > 0)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a->values, k, b->values, k,
                    0, out, n);
}

float cf_dot(const float *a, const float *b, size_t count) {
    return cblas_sdot((int)count, a, 1, b, 1);
}

float cf_normalize(float *values, size_t count) {
    float length = sqrtf(cf_dot(values, values, count));
    if (length > 0)
        cblas_sscal((int)count, 1 / length, values, 1);
    return length;
}

void cf_add_scaled(float *sum, float factor, const float *values, size_t count) {
    cblas_saxpy((int)count, factor, values, 1, sum, 1);
}

void cf_scale(float *values, float factor, size_t count) {
    cblas_sscal((int)count, factor, values, 1);
}

bool cf_all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

size_t cf_largest_magnitude(const float *values, size_t count) {
    return cblas_isamax((int)count, values, 1);
}

int cf_set_product_threads(int count) {
    int former = openblas_get_num_threads();
    openblas_set_num_threads(count);
    return former;
}

void cf_parallel_for_blas(size_t count, void (*work)(size_t index, void *context), void *context) {
    int threads = cf_set_product_threads(1);
    cf_parallel_for(count, work, context);
    cf_set_product_threads(threads);
}
