/* From a false match rate to a threshold. */
#pragma once

#include "core/model/model.h"

typedef struct {
    bool decided; /* false where nothing supports a decision; `reason` then says why */
    double threshold;
    bool extrapolated; /* the rate is beyond what the calibration's pairs can show */
    const char *reason;
} CfDecision;

/* The threshold that a stranger's probe exceeds with chance `rate` against any of the compared
 * templates, of which there are templates[m] in modality m. A /verify compares with one
 * subject's templates, and an /identify with all that it searched. */
CfDecision cf_decide(const CfModel *model, int probe_modality,
                     const size_t templates[CF_MAX_MODALITIES], double rate);

/* Refines a search's decision with the gallery's own evidence, which holds only for photo probes:
 * `scores` are the probe's against a sample of the gallery's templates. */
void cf_decide_with_gallery(const CfModel *model, int probe_modality, const float *scores,
                            size_t count, size_t searched, double rate, CfDecision *decision);
