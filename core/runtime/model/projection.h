/* The three maps that learners produce. Each first centres its input x:
 *
 *   z = x - mean, less (d.z) d for each row d of `style`, scaled to unit length if `renormalize`
 *
 * The rows of `style` are orthogonal, so a direction keeps 1 - |d|^2 of its length.
 *
 *   linear   y = W z                                     W: outputs x inputs; empty is identity
 *   kernel   y = W k, k_i = exp(-|z - b_i|^2 / 2 sigma^2)  b_i: rows of `basis`, already centred
 *   tensor   y = z x_1 U_1 x_2 U_2 x_3 U_3               z: bands x rows x columns, row-major;
 *                                                        U_k: outputs x inputs of mode k
 */
#pragma once

#include "core/runtime/linalg/matrix.h"

#include <stdbool.h>

typedef enum { CF_PROJECTION_LINEAR, CF_PROJECTION_KERNEL, CF_PROJECTION_TENSOR } CfProjectionKind;

enum { CF_TENSOR_MODES = 3 };

typedef struct {
    CfProjectionKind kind;
    bool renormalize;
    float sigma;
    size_t inputs;
    CfMatrix mean;  /* 1 x inputs, or empty */
    CfMatrix style; /* any number x inputs */
    CfMatrix weights;
    CfMatrix basis;
    CfMatrix modes[CF_TENSOR_MODES];
} CfProjection;

size_t cf_projection_outputs(const CfProjection *projection);

/* Projects each row of `samples`. The result's rows are not normalised; the caller clears it. */
CfMatrix cf_projection_apply(const CfProjection *projection, const CfMatrix *samples);

/* Whether the shapes of its arrays agree. */
bool cf_projection_is_whole(const CfProjection *projection);

void cf_projection_clear(CfProjection *projection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfProjection, cf_projection_clear)
