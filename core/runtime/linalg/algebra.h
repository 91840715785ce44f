/* Whole-matrix operations. Those that return a matrix allocate it, unless called a view. */
#pragma once

#include "core/runtime/linalg/matrix.h"

CfMatrix cf_matrix_product(const CfMatrix *a, const CfMatrix *b); /* a b */
CfMatrix cf_matrix_dots(const CfMatrix *a, const CfMatrix *b);    /* a b' */
CfMatrix cf_matrix_cross(const CfMatrix *a, const CfMatrix *b);   /* a' b */
CfMatrix cf_matrix_gram(const CfMatrix *a);                       /* a a' */
CfMatrix cf_matrix_scatter(const CfMatrix *a);                    /* a' a */
CfMatrix cf_matrix_identity(size_t size);

/* `count` rows from `first` on, in place: never clear it. */
static inline CfMatrix cf_matrix_view(const CfMatrix *matrix, size_t first, size_t count) {
    return (CfMatrix){count, matrix->columns, cf_matrix_row(matrix, first)};
}

/* A copy of `count` columns from `first` on. */
CfMatrix cf_matrix_columns(const CfMatrix *matrix, size_t first, size_t count);

/* One row: the sum of all. */
CfMatrix cf_matrix_sum_rows(const CfMatrix *matrix);

/* Adds factor * block to `sum`, with the block's first entry at (row, column). */
void cf_matrix_add(CfMatrix *sum, size_t row, size_t column, float factor, const CfMatrix *block);

void cf_matrix_scale_columns(CfMatrix *matrix, size_t first, size_t count, float factor);

/* Copies the lower triangle onto the upper. */
void cf_matrix_mirror(CfMatrix *square);

void cf_matrix_add_to_diagonal(CfMatrix *square, float amount);
double cf_matrix_mean_diagonal(const CfMatrix *square);

/* Releases `matrix` and puts `replacement`, which may have been computed from it, in its place. */
void cf_matrix_replace(CfMatrix *matrix, CfMatrix replacement);
