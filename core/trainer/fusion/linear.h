/* The default recipe's linear steps for one probe modality: whitening, and the blocks' weights.
 * Folds of held-out people decide on each, and a step is taken only if it gains more than its
 * standard error. */
#pragma once

#include "core/trainer/fusion/pair_scores.h"

typedef struct {
    CfModality modality; /* fitted on everyone */
    bool whitened;
    CfPairScores pairs, untrained_pairs; /* without arrays if there were too few people */
    int rounds;                          /* how often each person was held out */
} CfLinearFit;

void cf_linear_fit_clear(CfLinearFit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfLinearFit, cf_linear_fit_clear)

/* The caller clears `fit`, also on failure. */
bool cf_linear_fit(const CfPairing *pairing, uint32_t seed, CfLinearFit *fit, GError **error);

/* One fold's step. It fits `modality` on the training side, which without `whitens` leaves it
 * untrained, and adds the held-out side's pairs under it and under the untrained projection. The
 * caller clears `modality`, also on failure. */
bool cf_linear_fit_fold(const CfPairing *pairing, const CfFold *fold, bool whitens,
                        CfModality *modality, CfPairScores *pairs, CfPairScores *untrained_pairs,
                        GError **error);
