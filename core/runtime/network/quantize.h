/* Post-training quantisation: layers become an ONNX network whose dense convolutions, which are
 * four fifths of the work, multiply 8-bit integers. Depthwise convolutions, gates and sums stay in
 * float32, since they gain no speed and would lose the most.
 *
 * A layer's input x is clipped to a range that was measured on faces, and coded as
 * u = round(x / s) + z in 0..255. The weights w of one output are coded as q = round(w / t). Then
 *
 *     sum w x + bias  ~  (s t) sum q u + (bias - s t z sum q).
 *
 * AVX2 adds the products of neighbouring channels in 16 bits, and saturates. So t is the least step
 * that keeps each such pair of q, where their signs agree, within 128 together: 255 * 128 fits. */
#pragma once

#include "core/runtime/network/layers.h"

typedef struct {
    float low, high; /* low <= 0 < high */
} CfRange;

bool cf_layer_is_quantized(const CfLayers *network, const CfLayer *layer);

/* `ranges` has one range for each layer that is quantised, in order; NULL keeps all in float32.
 * The caller releases the file. */
GBytes *cf_layers_to_onnx(const CfLayers *network, const CfRange *ranges);
