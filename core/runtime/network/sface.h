/* SFace (Zhong et al.) as layers. It is a MobileNet: a 3 x 3 convolution, thirteen pairs of a
 * depthwise and a 1 x 1 convolution, each with batch normalisation and PReLU, and a dense layer.
 * The normalisations are folded into the weights, and the dense layer becomes a 7 x 7 convolution.
 */
#pragma once

#include "core/runtime/network/layers.h"

/* `file` must be the makers' 8-bit file, checked by its hash. The caller owns the layers. */
CfLayers *cf_sface_layers(GBytes *file);
