/* Fitting a method to all the people, and to some of them to see how it does on the rest. */
#pragma once

#include "core/trainer/learn/grid.h"

typedef struct {
    const CfMethod *method;
    const CfSamples *samples;
    const CfRecipe *recipe;
    const CfTrainOptions *options;
} CfTraining;

/* Refuses samples from which the method can learn nothing, with the reason. */
bool cf_check_samples(const CfMethod *method, const CfSamples *samples, GError **error);

/* A model that is checked, but not sealed or calibrated. */
CfModel *cf_fit_model(const CfTraining *training, const CfSettings *settings, GError **error);

/* The point of the grid with the best smooth score over repeated folds. */
bool cf_choose_settings(const CfTraining *training, const CfGrid *grid, CfSettings *settings,
                        GError **error);

/* Sets the model's calibration and its "held_out" note, where there are people enough. */
void cf_calibrate_on_folds(const CfTraining *training, const CfSettings *settings, CfModel *model);
