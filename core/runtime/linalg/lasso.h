/* Sparse least squares from a Gram matrix G = A A', whose rows of A are the atoms. With
 * c = A x for a target x, it minimises
 *
 *   1/2 w'G w - c'w + penalty |w|_1,  which is  1/2 |x - A'w|^2 + penalty |w|_1  and a constant. */
#pragma once

#include "core/runtime/linalg/matrix.h"

#include <stdbool.h>

enum { CF_MAX_SUPPORT = 512 };

typedef struct {
    const CfMatrix *gram;
    const float *correlations; /* c */
    double penalty;
    bool non_negative;
    const size_t *excluded; /* NULL, or an atom that may not be used */
} CfLasso;

/* The weights that are not zero. */
typedef struct {
    size_t count;
    size_t atoms[CF_MAX_SUPPORT];
    double weights[CF_MAX_SUPPORT];
} CfSupport;

/* Exact, unless the solution needs more than CF_MAX_SUPPORT atoms: it then stops at that many. */
void cf_lasso_solve(const CfLasso *lasso, CfSupport *support);

/* The non-negative weights that sum to one and minimise w' square w. */
void cf_simplex_solve(const CfMatrix *square, CfSupport *support);
