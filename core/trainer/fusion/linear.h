/* The default recipe's linear steps for one probe modality: whitening, and the blocks' weights.
 * Folds of held-out people decide on each, and a step is taken only if it gains more than its
 * standard error. */
#pragma once

#include "core/trainer/fusion/evidence.h"

typedef struct {
    CfModality modality; /* fitted on everyone */
    bool whitened;
    CfEvidence evidence, untrained_evidence; /* without arrays if there were too few people */
    int rounds;                              /* how often each person was held out */
} CfLinearFit;

void cf_linear_fit_clear(CfLinearFit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfLinearFit, cf_linear_fit_clear)

/* The caller clears `fit`, also on failure. */
bool cf_linear_fit(const CfPairing *pairing, const CfModality *untrained, uint32_t seed,
                   CfLinearFit *fit, GError **error);

/* Makes `modality` a copy of `untrained`, with every block whitened on the pairing. The caller
 * clears it, also on failure. */
bool cf_whiten_modality(const CfPairing *pairing, const CfModality *untrained, CfModality *modality,
                        GError **error);
