/* Calibration on a user's own pictures: what strangers score, and whatever else the model lacks of
 * what the built-in one carries. */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

/* What a pair of modalities needs. Few people give a poor fit however many pictures they have. */
enum { CF_RECALIBRATION_LEAST_PEOPLE = 20, CF_RECALIBRATION_LEAST_PAIRS = 1000 };

typedef struct {
    int a, b;   /* the model's modalities */
    int people; /* in the one that has fewer */
    double impostors;
    bool fitted;
    double least_rate; /* of false matches that the data shows without extrapolation */
    double threshold_before, threshold_after; /* of one comparison at 0.1% */
} CfRecalibration;

typedef struct {
    bool may_change_id; /* by giving raw networks their means and style directions */
    const char *provider;
    const CfProgress *progress;
} CfRecalibrationOptions;

/* Numbers the samples' modalities as the model's. */
bool cf_samples_renumber(const CfModel *model, CfSamples *samples, GError **error);

/* Whether it has a network for which no drift axes are built in. */
bool cf_lacks_drift_axes(const CfModel *model);

/* Fits each pair of modalities that has enough data, and keeps the others. Returns an array of
 * CfRecalibration, which the caller releases; it is an error if none could be fitted. Renumbers the
 * samples' modalities. */
GArray *cf_recalibrate(CfModel *model, CfSamples *samples, const CfRecalibrationOptions *options,
                       GError **error);
