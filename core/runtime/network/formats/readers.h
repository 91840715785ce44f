/* From the makers' files of embedding networks to layers, which the caller owns. */
#pragma once

#include "core/runtime/network/layers.h"

/* An OpenVINO IR. A kind of layer that layers.h lacks is CF_ERROR_BAD_MODEL, and the message names
 * it. */
CfLayers *cf_ir_layers(const CfNetworkFiles *files, GError **error);

/* These two check nothing, so `file` must be the makers' own, known by its hash. */
CfLayers *cf_sface_layers(GBytes *file);
CfLayers *cf_espdl_layers(GBytes *file);
