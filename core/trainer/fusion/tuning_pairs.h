/* A branch learns from pixels, so the training pictures are read again, on all cores. */
#pragma once

#include "core/trainer/fusion/pairing.h"
#include "core/trainer/tune/tuner.h"

/* An array of CfTuningPair: each probe that has a source, or some evenly spaced ones of very many.
 * `held_out` is NULL, or marks people to leave out. The caller releases the array. */
GArray *cf_read_tuning_pairs(const CfFeature *block, const CfPairing *pairing, const bool *held_out,
                             GError **error);
