/* From a command's pictures to their features. */
#pragma once

#include "core/trainer/data/features.h"

/* Measures with progress, and lists the pictures that could not be used. It fails if that is
 * nearly all of a modality, other than in a given gallery or its probes. */
bool measure_dataset(const CfDataset *dataset, CfFeatures *features, size_t count, GError **error);
