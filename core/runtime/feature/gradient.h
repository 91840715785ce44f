#pragma once

#include "core/runtime/feature/feature.h"

size_t cf_gradient_length(const CfFeature *feature);

/* The result is not scaled to unit length. */
void cf_gradient_measure(const CfFeature *feature, const CfImage *grey, float *out);
