/* The alternating eigenproblems of the tensor methods. A sample X_i is bands x rows x columns, and
 * its embedding is X_i multiplied along each mode k by U_k, which is outputs x that mode's size.
 *
 * With the other modes fixed, let Z_i be X_i projected in them and unfolded along k. The rows of
 * U_k are then the smallest eigenvectors of a criterion from graph.h; for NPE and RTPP,
 *
 *   (sum_i R_i R_i') u = value (sum_i Z_i Z_i') u,   R_i = Z_i - sum_j w_ij Z_j. */
#pragma once

#include "core/trainer/learn/graph.h"

/* The paper's 28 x 24 pixels. */
extern const CfCrop cf_tensor_crop;

/* The first parameters of a tensor method. The sizes are in the order of the modes. */
enum { CF_TENSOR_BANDS = CF_CENTRE + 1, CF_TENSOR_ROWS, CF_TENSOR_COLUMNS, CF_TENSOR_PARAMETERS };
#define CF_TENSOR_PARAMETER_ROWS                                                                   \
    CF_CENTRE_PARAMETER(1), [CF_TENSOR_BANDS] = {"bands",      "most bands in an embedding",       \
                                                 CF_MAX_BANDS, 1,                                  \
                                                 CF_MAX_BANDS, true},                              \
                            [CF_TENSOR_ROWS] = {"rows", "rows in an embedding",  10, 1, 28,        \
                                                true,   CF_CANDIDATES(6, 10, 14)},                 \
                            [CF_TENSOR_COLUMNS] = {                                                \
                                "columns", "columns in an embedding", 10, 1, 24,                   \
                                true,      CF_CANDIDATES(6, 10, 14)}

#define CF_NEIGHBOURS_PARAMETER(usual)                                                             \
    {                                                                                              \
        "neighbours", "neighbours of each sample", usual, 1, CF_MAX_NEIGHBOURS, true,              \
            CF_CANDIDATES(2, 4, 8, 16)                                                             \
    }

/* One projection for all modalities. Each mode in turn takes the criterion's smallest directions,
 * with the samples projected in the other modes, until no mode's subspace moves. */
bool cf_fit_tensor(const CfProblem *problem, const CfGraph *graph, CfCriterionMaker *make_criterion,
                   CfProjection *projections, GError **error);
