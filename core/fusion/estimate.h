/* What the held-out pairs say of the chosen settings. */
#pragma once

#include "core/fusion/choice.h"

/* Sets the model's calibration, and its "estimates" note beside the built-in model's figures. */
void cf_estimate(const CfSamples *samples, const CfEvidence *evidence, const CfChoice *choice,
                 CfModel *model);
