/* A branch learns from pixels and changes the features, so the training pictures are read again. */
#pragma once

#include "core/trainer/fusion/branch.h"
#include "core/trainer/tune/tuner.h"

/* An array of CfTuningPair: each probe that has a source, or an even sample of very many. The
 * caller releases it. */
GArray *cf_read_tuning_pairs(const CfBranchTask *task, int block, const CfPairing *pairing,
                             GError **error);

/* Replaces the block's features in every row of `probes`. */
bool cf_measure_with_branch(const CfBranchTask *task, int block, GBytes *weights, CfSamples *probes,
                            GError **error);
