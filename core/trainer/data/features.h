/* The features of a whole data set, measured on all cores. One thread calls; the helpers share the
 * extractors, and each writes only its own item's entries, so there is no lock. */
#pragma once

#include "core/runtime/base/progress.h"
#include "core/trainer/data/dataset.h"
#include "core/trainer/learn/samples.h"

/* One recipe's results, with an entry for each of the data set's items. */
typedef struct {
    CfRecipe recipe;
    CfMatrix rows;
    CfFace *faces;
    GError **refusals; /* why an item cannot be used, else NULL */

} CfFeatures;

void cf_features_clear(CfFeatures *features);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfFeatures, cf_features_clear)

/* Fills in `count` results whose recipes are set. Each picture is decoded once, and its largest
 * face found once for each detector. A picture that cannot be used is a refusal, not an error. */
bool cf_features_measure(const CfDataset *dataset, CfFeatures *features, size_t count,
                         const char *provider, const CfProgress *progress, GError **error);

/* The usable items among those `chosen` (NULL for all), with the modalities that occur in them. */
CfSamples cf_features_samples(const CfFeatures *features, const CfDataset *dataset,
                              const bool *chosen);

/* The same for all items, without a copy: it takes the rows over. */
CfSamples cf_features_take_samples(CfFeatures *features, const CfDataset *dataset);
