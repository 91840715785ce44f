/* A faster way to run small convolutional networks, on the processors that it suits. It is used
 * for a network only after giving ONNX Runtime's results for it. Safe from several threads. */
#pragma once

#include "core/network/network.h"

typedef struct CfFused CfFused;

/* NULL if it cannot run this network on this processor. */
CfFused *cf_fused_open(GBytes *onnx, const char *input_name);
void cf_fused_free(CfFused *fused);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfFused, cf_fused_free)

/* Gives the names and sizes of the outputs for such an image, and their number; 0 if the image
 * does not fit the network. */
int cf_fused_outputs(const CfFused *fused, const CfImage *image,
                     CfNetworkOutput outputs[CF_NETWORK_MAX_OUTPUTS]);

/* As cf_network_run(). False if the images or the outputs do not fit the network. */
bool cf_fused_run(CfFused *fused, const CfNetworkInput *input, const CfImage *images, int batch,
                  const CfNetworkOutput *outputs, int output_count);
