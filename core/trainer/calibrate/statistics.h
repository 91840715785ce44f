/* The statistics that the built-in model has of its blocks, measured for any. statistics.inc is
 * made by these functions too. The samples' modalities are numbered as the model's. */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

enum { CF_LEAST_PEOPLE_FOR_MEANS = 10, CF_LEAST_PEOPLE_FOR_DRIFT = 50 };

/* For each block that is `wanted`, sets every modality's mean, and the style directions of all
 * but photos. A modality with too few people takes the photos' mean. The model has a part for
 * each block, and needs a new seal. */
bool cf_measure_blocks(CfModel *model, const bool *wanted, const CfSamples *samples,
                       GError **error);

/* The means that cf_drift_set_axes() takes, which the caller clears: of four clusters of the
 * photos, and of some photos with each fault. They lie in the networks alone. */
bool cf_measure_drift(const CfModel *model, const CfSamples *samples, const char *provider,
                      const CfProgress *progress, CfMatrix *means, GError **error);
