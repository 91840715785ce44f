/* PCA, then canonical correlation analysis (Yi et al. 2007), over all cross-modal pairs of one
 * person. The directions solve
 *
 *   [0, C_12; C_21, 0] v = rho [C_11, 0; 0, C_22] v
 *
 * for the largest rho, which are the smallest eigenvalues of the negated form. */
#include "core/trainer/learn/subspace.h"

static void add_form(const CfProblem *problem, const CfReduced pair[2], CfMatrix *form) {
    cf_add_matched_products(problem, pair, (float)(-1 / cf_count_matched(problem)), form);
}

static bool fit(const CfProblem *problem, CfProjection *projections, GError **error) {
    return cf_fit_pair(problem, add_form, projections, error);
}

static const CfParameter parameters[] = {CF_PAIR_PARAMETER_ROWS(0.3, 80)};

const CfMethod cf_cca = {.name = "cca",
                         .summary = "PCA, then canonical correlation analysis",
                         .needs_two_modalities = true,
                         CF_PARAMETERS(parameters),
                         .fit = fit};
