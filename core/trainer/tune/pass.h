/* One picture's way through a network, forwards and then backwards. A pass holds every layer's
 * output, and belongs to one thread at a time. Its results do not depend on which. */
#pragma once

#include "core/runtime/network/layers.h"

typedef struct CfPass CfPass;

/* `layers` must outlive it. */
CfPass *cf_pass_new(const CfLayers *layers);
/* A pass that keeps only the outputs of the layer `kept` and of the last. It cannot go backwards,
 * and in return its few buffers stay in the cache. */
CfPass *cf_pass_new_forward_only(const CfLayers *layers, int kept);
void cf_pass_free(CfPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfPass, cf_pass_free)

/* Runs an RGB image of the input's size. `parameters` must stay until the backward pass. */
void cf_pass_forward(CfPass *pass, const float *parameters, const CfNetworkInput *input,
                     const CfImage *image);

/* A layer's output, until the next forward pass. */
const float *cf_pass_output(const CfPass *pass, int layer);

/* A zeroed buffer for the loss's own gradient by a layer's output. Fill one for each layer that the
 * loss reads, between the two passes. */
float *cf_pass_loss_gradient(CfPass *pass, int layer);

/* Adds the loss's gradient by the parameters of the layers before `tuned_layers` to `gradient`. */
void cf_pass_backward(CfPass *pass, int tuned_layers, float *gradient);
