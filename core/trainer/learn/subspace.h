/* Eigenproblems posed on principal components, for one set of samples or a pair of modalities.
 *
 * Samples X (N x D) have axes V (d x D) and scores X V' (N x d). For a pair, a method supplies a
 * form F of (d_1 + d_2) x (d_1 + d_2), and the smallest [a; b] of
 *
 *   F [a; b] = value diag(C_1 + ridge, C_2 + ridge) [a; b]
 *
 * give the projections a'V_1 and b'V_2, where C_m is the covariance of that modality's scores. */
#pragma once

#include "core/trainer/learn/learner.h"

typedef struct {
    CfEigen axes;
    CfMatrix scores; /* each sample's coordinates on the axes */
} CfReduced;

/* `energy` and `limit` as for cf_principal_axes(). The caller clears `reduced`, also on failure. */
bool cf_reduce(const CfMatrix *features, double energy, size_t limit, CfReduced *reduced,
               GError **error);
void cf_reduced_clear(CfReduced *reduced);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfReduced, cf_reduced_clear)

/* The first parameters of a method for two modalities. */
enum { CF_PAIR_ENERGY = CF_CENTRE + 1, CF_PAIR_RIDGE, CF_PAIR_DIMENSION, CF_PAIR_PARAMETERS };
#define CF_PAIR_PARAMETER_ROWS(ridge, dimension)                                                   \
    CF_CENTRE_PARAMETER(1),                                                                        \
        [CF_PAIR_ENERGY] = {"energy", "share of each modality's variance that PCA keeps", 0.98,    \
                            0.01, 1},                                                              \
        [CF_PAIR_RIDGE] = {"ridge", "added to the covariances, in mean variances",                 \
                           ridge,   0,                                                             \
                           1e6,     CF_CANDIDATES(0.03, 0.1, 0.3, 1, 3)},                          \
        [CF_PAIR_DIMENSION] = {                                                                    \
            "dimension", "most values in an embedding", dimension, 1, CF_MAX_DIMENSION,            \
            true,        CF_CANDIDATES(20, 40, 80, 160)}

/* Adds a quadratic form to `form`. Its variable is a direction over the first modality's
 * components followed by one over the second's. */
typedef void CfPairForm(const CfProblem *problem, const CfReduced pair[2], CfMatrix *form);

/* Projections onto the form's smallest eigenvectors, against the two ridged covariances. */
bool cf_fit_pair(const CfProblem *problem, CfPairForm *add_form, CfProjection *projections,
                 GError **error);

/* Adds factor * sum (x y' + y x') to the off-diagonal blocks, over all x of the first modality and
 * y of the second that show one person. */
void cf_add_matched_products(const CfProblem *problem, const CfReduced pair[2], float factor,
                             CfMatrix *form);

/* How many such pairs there are. */
double cf_count_matched(const CfProblem *problem);
