/* What two embeddings have in common for reasons other than the person.
 *
 * Blurred, tiny or covered faces drift towards the same few vectors, whoever they show, and so do
 * the faces of one population. An embedding's coordinates along those vectors tell how far it has
 * drifted. They need no picture, so they serve for stored templates and for embeddings sent. */
#pragma once

#include "core/runtime/model/model.h"

enum { CF_POPULATION_AXES = 4, CF_FAULT_AXES = CF_DRIFT_AXES - CF_POPULATION_AXES };

typedef struct {
    float population[CF_POPULATION_AXES], faults[CF_FAULT_AXES];
} CfDrift;

/* `means` has a mean embedding for each axis: of clusters of clean photos, then of each fault. */
void cf_drift_set_axes(CfModel *model, const CfMatrix *means);

/* `embedding` has any length but zero. The result is all zero for a model without axes. */
CfDrift cf_drift_of(const CfModel *model, const float *embedding);
