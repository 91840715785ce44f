/* A symmetric matrix reads the same in row and in column order, so LAPACK is called in column
 * order and transposes nothing. Its upper triangle is then our lower one. */
#include "core/runtime/linalg/symmetric.h"

#include <lapacke.h>
#include <math.h>

/* The entries come in single precision: below this share of the whole, a value is rounding. */
static const double NOISE = 1e-6;

static double *widen(const CfMatrix *matrix) {
    size_t count = matrix->rows * matrix->columns;
    double *wide = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        wide[i] = matrix->values[i];
    return wide;
}

static void narrow(float *out, const double *wide, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (float)wide[i];
}

/* Overwrites the lower triangle with L, where L L' = square. False if the matrix is singular to
 * rounding, or indefinite. */
static bool factorise(CfMatrix *square) {
    size_t size = square->rows;
    g_autofree float *diagonal = g_new(float, size);
    for (size_t i = 0; i < size; i++)
        diagonal[i] = cf_matrix_row(square, i)[i];
    bool sound = !LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, square->values, (int)size);
    for (size_t i = 0; i < size; i++)
        sound = sound && pow(cf_matrix_row(square, i)[i], 2) > NOISE * diagonal[i];
    return sound;
}

bool cf_symmetric_invert(CfMatrix *square, GError **error) {
    size_t size = square->rows;
    if (!factorise(square) ||
        LAPACKE_spotri_work(LAPACK_COL_MAJOR, 'U', (int)size, square->values, (int)size))
        return cf_fail(error, CF_ERROR_NUMERIC, "the system is singular");
    cf_matrix_mirror(square);
    return true;
}

static CfMatrix pivoted_root(const CfMatrix *square) {
    int size = (int)square->rows, rank = 0;
    g_auto(CfMatrix) factor = cf_matrix_copy(square);
    g_autofree int *pivots = g_new(int, size);
    LAPACKE_spstrf(LAPACK_COL_MAJOR, 'U', size, factor.values, size, pivots, &rank,
                   (float)(NOISE * cf_matrix_mean_diagonal(square)));
    CfMatrix root = cf_matrix_new(rank, size);
    for (size_t column = 0; column < root.columns; column++)
        for (size_t row = 0; row < MIN(column + 1, root.rows); row++)
            cf_matrix_row(&root, row)[pivots[column] - 1] = cf_matrix_row(&factor, column)[row];
    return root;
}

/* Pivoting finds the rank, but takes several times as long, so it is the second attempt. */
CfMatrix cf_symmetric_root(const CfMatrix *square) {
    CfMatrix root = cf_matrix_copy(square);
    if (!factorise(&root)) {
        cf_matrix_clear(&root);
        return pivoted_root(square);
    }
    cf_matrix_mirror(&root);
    for (size_t row = 0; row < root.rows; row++)
        memset(cf_matrix_row(&root, row), 0, row * sizeof(float));
    return root;
}

void cf_eigen_clear(CfEigen *eigen) {
    cf_matrix_clear(&eigen->vectors);
    g_clear_pointer(&eigen->values, g_free);
}

/* Overwrites `left` with the vectors, and returns LAPACK's status. */
static int decompose(double *left, const CfMatrix *right, int size, double *values) {
    if (!right)
        return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', size, left, size, values);
    g_autofree double *metric = widen(right);
    return LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', size, left, size, metric, size, values);
}

bool cf_eigen_solve(const CfMatrix *left, const CfMatrix *right, CfEigenOrder order, size_t count,
                    CfEigen *eigen, GError **error) {
    size_t size = left->rows;
    g_autofree double *vectors = widen(left);
    g_autofree double *values = g_new(double, size);
    int status = decompose(vectors, right, (int)size, values);
    if (status)
        return cf_fail(error, CF_ERROR_NUMERIC, "the eigenproblem %s",
                       status > (int)size ? "is singular" : "could not be solved");
    count = MIN(count, size);
    *eigen = (CfEigen){cf_matrix_new(count, size), g_new(double, count)};
    for (size_t i = 0; i < count; i++) {
        size_t source = order == CF_SMALLEST_FIRST ? i : size - 1 - i;
        eigen->values[i] = values[source];
        narrow(cf_matrix_row(&eigen->vectors, i), vectors + source * size, size);
    }
    return true;
}

static size_t count_axes(const CfEigen *axes, double wanted) {
    size_t count = 0;
    for (double held = 0; count < axes->vectors.rows && held < wanted;
         held += axes->values[count++])
        if (axes->values[count] <= NOISE * axes->values[0])
            break;
    return count;
}

bool cf_principal_axes(const CfMatrix *samples, double energy, size_t limit, CfEigen *axes,
                       GError **error) {
    bool by_gram = samples->rows < samples->columns;
    g_auto(CfMatrix) square = by_gram ? cf_matrix_gram(samples) : cf_matrix_scatter(samples);
    double total = cf_matrix_mean_diagonal(&square) * (double)square.rows;
    if (!(total > 0))
        return cf_fail(error, CF_ERROR_NUMERIC, "the system is singular: the samples do not vary");
    if (!cf_eigen_solve(&square, NULL, CF_LARGEST_FIRST, limit, axes, error))
        return false;
    axes->vectors.rows = count_axes(axes, energy * total);
    if (by_gram) {
        cf_matrix_replace(&axes->vectors, cf_matrix_product(&axes->vectors, samples));
        for (size_t i = 0; i < axes->vectors.rows; i++)
            cf_normalize(cf_matrix_row(&axes->vectors, i), samples->columns);
    }
    return true;
}
