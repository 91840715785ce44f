/* The default recipe's settings, and how held-out evidence picks them. */
#pragma once

#include "core/fusion/evidence.h"

typedef struct {
    CfStrength strengths[CF_BUILT_IN_BLOCKS];
    float network_weights[CF_MAX_MODALITIES]; /* as cf_built_in_network_weight() */
} CfChoice;

/* The settings that make the built-in model. */
CfChoice cf_choice_untrained(const CfSamples *samples);

/* Starts from those, and takes a step away only where the evidence shows a gain. */
CfChoice cf_choice_best(const CfSamples *samples, const CfEvidence *evidence);

/* The cosine that a pair of modalities a and b would have under this choice. A gauge moves the
 * length of an embedding by about a hundredth, which this leaves out. */
float cf_choice_score(const CfChoice *choice, int a, int b, const CfPair *pair);
