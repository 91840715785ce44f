/* The forward and backward pass of one convolution, with its bias and slopes (a PReLU).
 *
 * With X as pixels x inputs and W as outputs x inputs, a 1 x 1 convolution is Y = X W'. So
 * dX = dY W and dW = dY' X, where d is the loss's gradient by an array. A larger filter first
 * gathers each pixel's patch into a row of X. depthwise.h has the depthwise form. */
#pragma once

#include "core/runtime/network/layers.h"

typedef struct {
    const CfLayer *layer, *input;
    const float *parameters;
    const float *in; /* the input layer's output or, for a larger filter, its patches */
    /* For each output, whether the slope applied, which a negative slope hides. NULL where
     * there are no slopes, or no backward pass follows. */
    uint8_t *negative;
} CfConvolution;

/* Whether `in` must be patches, and then their number of values. */
size_t cf_patches_size(const CfLayer *layer);
void cf_gather_patches(const CfLayer *layer, const CfLayer *input, const float *in, float *patches);

void cf_convolution_forward(const CfConvolution *convolution, float *out);

/* Overwrites `out_gradient`. Adds to `gradient`, which is laid out as the parameters, and to
 * `in_gradient`, or sets the latter if `is_first`. Either may be NULL. */
void cf_convolution_backward(const CfConvolution *convolution, float *out_gradient, float *gradient,
                             float *in_gradient, bool is_first);
