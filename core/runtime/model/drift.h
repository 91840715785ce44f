/* What two embeddings have in common for reasons other than the person.
 *
 * Blurred, tiny or covered faces drift towards the same few vectors, whoever they show, and so do
 * the faces of one population. An embedding's coordinates along those vectors tell how far it has
 * drifted. They need no picture, so they serve for stored templates and for embeddings sent. */
#pragma once

#include "core/runtime/model/model.h"

enum { CF_POPULATION_AXES = 4, CF_FAULT_AXES = 9 };

typedef struct {
    float population[CF_POPULATION_AXES], faults[CF_FAULT_AXES];
} CfDrift;

/* `embedding` has any length but zero. The axes are known for models that embed photos as the
 * built-in one does; with any other, the result is all zero. */
CfDrift cf_drift_of(const CfModel *model, const float *embedding);
