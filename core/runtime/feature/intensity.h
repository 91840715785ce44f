/* Grey levels, summed over cells, in row order. */
#pragma once

#include "core/runtime/feature/settings.h"

size_t cf_intensity_length(const CfFeature *feature);

/* The result is not scaled to unit length. */
void cf_intensity_measure(const CfFeature *feature, const CfImage *grey, float *out);
