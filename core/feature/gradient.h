#pragma once

#include "core/feature/feature.h"
#include "core/linalg/matrix.h"

size_t cf_gradient_length(const CfFeature *feature);

/* `crop` is the blurred grey crop. The result is not scaled to unit length. */
void cf_gradient_measure(const CfFeature *feature, const CfMatrix *crop, float *out);
