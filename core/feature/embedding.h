#pragma once

#include "core/feature/feature.h"

/* The network's embedding of an aligned RGB crop, not scaled to unit length. `zoom` is how much
 * the face was enlarged to fill the crop, whose pixels may be changed. */
bool cf_embedding_measure(const CfNetworkSpec *spec, CfNetwork *network, CfImage *crop, float zoom,
                          float *out, GError **error);
