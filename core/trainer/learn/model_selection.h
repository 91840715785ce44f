/* What cross-validation gives a method that fits projections: its settings, by a grid search, and
 * its calibration. held_out.h has the score that the search maximises. */
#pragma once

#include "core/trainer/learn/fitting.h"
#include "core/trainer/learn/grid.h"

/* The point of the grid with the best smooth score over repeated folds. */
bool cf_choose_settings(const CfTraining *training, const CfGrid *grid, CfSettings *settings,
                        GError **error);

/* Sets the model's calibration and its "held_out" note, where there are people enough. */
void cf_calibrate_on_folds(const CfTraining *training, const CfSettings *settings, CfModel *model);
