/* The default recipe's tuned branch for one probe modality.
 *
 * The network is tuned once, on all but one fold of people. That fold then decides whether the
 * branch is kept, and gives its estimate and calibration. A kept branch goes on for a short while
 * with everyone, so that no person is lost to it. */
#pragma once

#include "core/trainer/fusion/linear.h"
#include "core/trainer/learn/method.h"

typedef struct {
    GBytes *weights; /* NULL where no branch is kept */
    int block;
    char *reason; /* why not */
} CfBranchFit;

void cf_branch_fit_clear(CfBranchFit *branch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfBranchFit, cf_branch_fit_clear)

typedef struct {
    const CfRecipe *recipe;

    const CfTrainOptions *options;
    double epochs;
} CfBranchTask;

/* With a kept branch, the probes of `pairing` get its features, and `fit` is made anew for them.
 * The caller clears `branch`, also on failure. */
bool cf_branch_fit(const CfBranchTask *task, CfPairing *pairing, CfLinearFit *fit,
                   CfBranchFit *branch, GError **error);
