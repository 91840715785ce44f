#pragma once

#include "core/fusion/evidence.h"

/* Takes out the impostor pairs of any two subjects who score as one person throughout, and returns
 * how many such couples there were. It needs the moments, and outdates them. */
int cf_evidence_drop_aliases(CfEvidence *evidence, const CfSamples *samples);
