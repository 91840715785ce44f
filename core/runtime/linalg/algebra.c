#include "core/runtime/linalg/algebra.h"

#include <cblas.h>
#include <stdbool.h>

/* BLAS wants a positive stride even where there is nothing to read. */
static int stride(const CfMatrix *matrix) {
    return (int)MAX(matrix->columns, 1);
}

/* Products are added to a new matrix, which spares BLAS a pass that would clear it again. */
static CfMatrix multiply(const CfMatrix *a, bool turn_a, const CfMatrix *b, bool turn_b) {
    CfMatrix out = cf_matrix_new(turn_a ? a->columns : a->rows, turn_b ? b->rows : b->columns);
    cblas_sgemm(CblasRowMajor, turn_a ? CblasTrans : CblasNoTrans,
                turn_b ? CblasTrans : CblasNoTrans, (int)out.rows, (int)out.columns,
                (int)(turn_a ? a->rows : a->columns), 1, a->values, stride(a), b->values, stride(b),
                1, out.values, stride(&out));
    return out;
}

CfMatrix cf_matrix_product(const CfMatrix *a, const CfMatrix *b) {
    return multiply(a, false, b, false);
}

CfMatrix cf_matrix_dots(const CfMatrix *a, const CfMatrix *b) {
    return multiply(a, false, b, true);
}

CfMatrix cf_matrix_cross(const CfMatrix *a, const CfMatrix *b) {
    return multiply(a, true, b, false);
}

void cf_matrix_mirror(CfMatrix *square) {
    /* Rows written together, so that reading down a column uses its cache line. */
    enum { STRIP = 8 };
    size_t size = square->rows;
    for (size_t top = 0; top < size; top += STRIP)
        for (size_t column = top; column < size; column++)
            for (size_t row = top; row < MIN(top + STRIP, column); row++)
                square->values[row * size + column] = square->values[column * size + row];
}

static CfMatrix multiply_by_itself(const CfMatrix *a, bool turn) {
    size_t size = turn ? a->columns : a->rows;
    CfMatrix out = cf_matrix_new(size, size);
    cblas_ssyrk(CblasRowMajor, CblasLower, turn ? CblasTrans : CblasNoTrans, (int)size,
                (int)(turn ? a->rows : a->columns), 1, a->values, stride(a), 1, out.values,
                stride(&out));
    cf_matrix_mirror(&out);
    return out;
}

CfMatrix cf_matrix_gram(const CfMatrix *a) {
    return multiply_by_itself(a, false);
}

CfMatrix cf_matrix_scatter(const CfMatrix *a) {
    return multiply_by_itself(a, true);
}

CfMatrix cf_matrix_identity(size_t size) {
    CfMatrix identity = cf_matrix_new(size, size);
    cf_matrix_add_to_diagonal(&identity, 1);
    return identity;
}

CfMatrix cf_matrix_columns(const CfMatrix *matrix, size_t first, size_t count) {
    CfMatrix out = cf_matrix_new(matrix->rows, count);
    for (size_t row = 0; row < out.rows; row++)
        memcpy(cf_matrix_row(&out, row), cf_matrix_row(matrix, row) + first, count * sizeof(float));
    return out;
}

CfMatrix cf_matrix_sum_rows(const CfMatrix *matrix) {
    CfMatrix sum = cf_matrix_new(1, matrix->columns);
    for (size_t row = 0; row < matrix->rows; row++)
        cf_add_scaled(sum.values, 1, cf_matrix_row(matrix, row), sum.columns);
    return sum;
}

void cf_matrix_add(CfMatrix *sum, size_t row, size_t column, float factor, const CfMatrix *block) {
    for (size_t i = 0; i < block->rows; i++)
        cf_add_scaled(cf_matrix_row(sum, row + i) + column, factor, cf_matrix_row(block, i),
                      block->columns);
}

void cf_matrix_scale_columns(CfMatrix *matrix, size_t first, size_t count, float factor) {
    for (size_t row = 0; row < matrix->rows; row++)
        cf_scale(cf_matrix_row(matrix, row) + first, factor, count);
}

void cf_matrix_add_to_diagonal(CfMatrix *square, float amount) {
    for (size_t i = 0; i < square->rows; i++)
        cf_matrix_row(square, i)[i] += amount;
}

double cf_matrix_mean_diagonal(const CfMatrix *square) {
    double trace = 0;
    for (size_t i = 0; i < square->rows; i++)
        trace += cf_matrix_row(square, i)[i];
    return trace / (double)square->rows;
}

void cf_matrix_replace(CfMatrix *matrix, CfMatrix replacement) {
    cf_matrix_clear(matrix);
    *matrix = replacement;
}
