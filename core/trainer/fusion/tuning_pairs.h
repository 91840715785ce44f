/* A branch learns from pixels, so the training pictures are read again, on all cores. */
#pragma once

#include "core/trainer/fusion/pairing.h"
#include "core/trainer/tune/tuner.h"

/* An array of CfTuningPair: each probe that has a source, or some evenly spaced ones of very many.
 * The caller releases it. */
GArray *cf_read_tuning_pairs(const CfFeature *block, const CfPairing *pairing, GError **error);
