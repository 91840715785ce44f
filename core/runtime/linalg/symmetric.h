/* Factorisations of symmetric matrices. Eigenproblems are solved in double precision. Cholesky's
 * method runs in single, as it errs about as little as the rounding of its input does. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/linalg/algebra.h"

/* Inverts a positive definite matrix in place. A singular or indefinite one is CF_ERROR_NUMERIC,
 * and is left overwritten. */
bool cf_symmetric_invert(CfMatrix *square, GError **error);

/* For a positive semidefinite matrix, R with R'R = square and as many rows as its rank. */
CfMatrix cf_symmetric_root(const CfMatrix *square);

typedef struct {
    CfMatrix vectors; /* one to a row */
    double *values;
} CfEigen;

void cf_eigen_clear(CfEigen *eigen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfEigen, cf_eigen_clear)

typedef enum { CF_SMALLEST_FIRST, CF_LARGEST_FIRST } CfEigenOrder;

/* The first `count` solutions (all, if there are fewer) of left v = value right v, scaled so that
 * v' right v = 1. `right` is positive definite, or NULL for the identity. The caller clears
 * `eigen`. */
bool cf_eigen_solve(const CfMatrix *left, const CfMatrix *right, CfEigenOrder order, size_t count,
                    CfEigen *eigen, GError **error);

/* The fewest principal axes of the rows of `samples` that hold the share `energy` of their sum of
 * squares, and at most `limit`. The values are the sums of squares along them. It does not centre,
 * and works from the smaller of the Gram and the scatter matrix. */
bool cf_principal_axes(const CfMatrix *samples, double energy, size_t limit, CfEigen *axes,
                       GError **error);
