/* The default recipe's tuned branches for one probe modality: one for each of the first two
 * networks that can be tuned. Any other stays as it is, and so holds the model to what other
 * artists and cameras show.
 *
 * The networks are tuned once, on all but one fold of people. That fold then decides whether the
 * branches are kept, and gives their estimate and calibration. Kept branches go on for a short
 * while with everyone, so that no person is lost to them. */
#pragma once

#include "core/trainer/fusion/linear.h"
#include "core/trainer/learn/method.h"

typedef struct {
    GBytes *weights[CF_MAX_BLOCKS]; /* NULL for a block that is not tuned */
    char *reason;                   /* why none is, or NULL */
} CfBranchFit;

void cf_branch_fit_clear(CfBranchFit *branches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfBranchFit, cf_branch_fit_clear)

typedef struct {
    const CfRecipe *recipe;
    const CfTrainOptions *options;
    double epochs;
} CfBranchTask;

/* With kept branches, the probes of `pairing` get their features, and `fit` is made anew for them.
 * The caller clears `branches`, also on failure. */
bool cf_branch_fit(const CfBranchTask *task, CfPairing *pairing, CfLinearFit *fit,
                   CfBranchFit *branches, GError **error);
