/* One fit of a method, with given settings, to all the samples that it is handed. */
#pragma once

#include "core/trainer/learn/learner.h"

typedef struct {
    const CfMethod *method;
    const CfSamples *samples;
    const CfRecipe *recipe;
    const CfTrainOptions *options;
} CfTraining;

/* Refuses samples from which the method can learn nothing, with the reason. */
bool cf_check_samples(const CfMethod *method, const CfSamples *samples, GError **error);

/* A model that is checked, but not sealed or calibrated. The caller frees it. */
CfModel *cf_fit_model(const CfTraining *training, const CfSettings *settings, GError **error);

/* Adds "seed", "people" and "samples" to a model's notes. */
void cf_note_samples(const CfSamples *samples, uint32_t seed, cJSON *notes);
