/* What is measured on an aligned face. A recipe is a list of such blocks. */
#pragma once

#include "core/runtime/feature/settings.h"

/* A crop with level eyes `distance` apart on row `row`. */
CfCrop cf_crop_by_eyes(int width, int height, float distance, float row);

extern const char *const cf_feature_names[CF_FEATURE_KINDS];

/* Refuses settings that cannot be measured. */
bool cf_feature_check(const CfFeature *feature, GError **error);

size_t cf_feature_length(const CfFeature *feature);

/* From the picture's coordinates to the crop's. */
CfSimilarity cf_crop_map(const CfCrop *crop, const CfFace *face);

/* The caller clears `aligned`, also on failure. */
bool cf_feature_align(const CfFeature *feature, CfPicture *picture, const CfFace *face,
                      CfAligned *aligned, GError **error);

/* Writes cf_feature_length() values of unit length: those of the face, plus `mirror` times those of
 * its mirror image. Intensity is in row order. `network` is the opened network of a
 * CF_FEATURE_NETWORK. */
bool cf_feature_measure(const CfFeature *feature, CfNetwork *network, const CfAligned *aligned,
                        float mirror, float *out, GError **error);
