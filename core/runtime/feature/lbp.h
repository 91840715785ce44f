/* Local binary patterns: for each cell, the square root of its histogram of the 58 uniform
 * patterns of eight neighbours on a circle, with one more bin for all other patterns. */
#pragma once

#include "core/runtime/feature/settings.h"

size_t cf_lbp_length(const CfFeature *feature);

/* The result is not scaled to unit length. */
void cf_lbp_measure(const CfFeature *feature, const CfImage *grey, float *out);

/* The same from the crop once it is blurred, in row order. */
void cf_lbp_histograms(const CfFeature *feature, const float *crop, float *out);
