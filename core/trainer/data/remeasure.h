/* Reading pictures again, at the faces that were already found, for a network that was tuned since.
 * The helper threads each write only their own rows. */
#pragma once

#include "core/trainer/data/features.h"

/* The view of the face that was found there. The caller clears it, also on failure. */
bool cf_origin_open(const CfOrigin *origin, int revision, CfFaceView *view, GError **error);

typedef bool CfAligner(const CfFeature *block, CfPicture *picture, const CfFace *face,
                       CfAligned *aligned, GError **error);

/* The caller clears `aligned`, also on failure. */
bool cf_origin_align(const CfOrigin *origin, CfAligner *align, const CfFeature *block,
                     CfAligned *aligned, GError **error);

/* Replaces the branch's block in every row of `samples`, all of which are of its modality. */
bool cf_samples_remeasure(CfSamples *samples, const CfRecipe *recipe, const CfBranch *branch,
                          const char *provider, const CfProgress *progress, GError **error);

/* Makes `tuned` a copy of `features` in which the `chosen` items have the features of its own
 * recipe, which differs only in tuned branches. The caller clears it, also on failure. */
bool cf_features_remeasure(const CfFeatures *features, const CfDataset *dataset, const bool *chosen,
                           CfFeatures *tuned, const char *provider, const CfProgress *progress,
                           GError **error);
