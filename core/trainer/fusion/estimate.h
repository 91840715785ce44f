/* What held-out pairs say of a trained modality. */
#pragma once

#include "core/trainer/fusion/pair_scores.h"

/* Adds rank-1 and the verification rate of both scorings, which are of the same pairs, to an entry
 * of the model's "estimates" note. Where enough people have another photo than a probe's source,
 * only those pairs count; otherwise the entry is marked "traced". */
void cf_estimate(const CfScoring *trained, const CfScoring *built_in, cJSON *entry);

/* From the impostor pairs, each of which was met `rounds` times at most. */
CfCalibration cf_estimate_calibration(const CfScoring *scoring, int rounds);
