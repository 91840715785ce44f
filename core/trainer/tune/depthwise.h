/* A depthwise convolution, a row at a time. Each channel c has a filter of its own; a tap t is one
 * place in it. With s the stride and p the padding,
 *
 *   Y[o, c] = sum_t W[t, c] X[s o + t - p, c]
 *   dX[i, c] = sum_t W[t, c] dY[(i + p - t) / s, c],  over the t for which that divides
 *   dW[t, c] = sum_o dY[o, c] X[s o + t - p, c]
 *
 * where o, i and t each stand for a row and a column. Channels lie side by side in memory, so all
 * three are sums of vector products. The arrays are whole, and `y` picks the row. */
#pragma once

#include "core/runtime/network/layers.h"

typedef struct {
    const CfLayer *layer, *input;
    const float *weights; /* taps x channels */
    const float *bias;    /* added to Y; NULL for none */
} CfDepthwise;

/* Sets row `y` of Y. */
void cf_depthwise_forward(const CfDepthwise *depthwise, int y, const float *in, float *out);

/* Sets row `y` of dX, or adds to it. */
void cf_depthwise_input_gradient(const CfDepthwise *depthwise, int y, const float *out_gradient,
                                 bool adds, float *in_gradient);

/* Adds the terms of row `y` of dY to dW. */
void cf_depthwise_weight_gradient(const CfDepthwise *depthwise, int y, const float *in,
                                  const float *out_gradient, float *gradient);
