/* ONNX networks on pictures. A network may be run from several threads at once. */
#pragma once

#include "core/base/error.h"
#include "core/image/image.h"

typedef struct CfNetwork CfNetwork;

/* How pixels become the NCHW float input: (pixel - mean) * scale. */
typedef struct {
    bool bgr;
    float mean[3], scale[3];
} CfNetworkInput;

/* The path of a weights file in CROSSFACE_WEIGHTS or, with that unset, in the installed folders.
 * If it is missing, the error says how to get it. */
char *cf_weights_find(const char *name, GError **error);

/* `provider` names an ONNX Runtime execution provider, such as "cpu" or "cuda". NULL or "auto" is
 * the fastest way on this processor. */
CfNetwork *cf_network_open(GBytes *onnx, const char *provider, GError **error);
void cf_network_free(CfNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfNetwork, cf_network_free)

/* Whether Crossface's own kernels run it, rather than ONNX Runtime. */
bool cf_network_is_fused(const CfNetwork *network);

/* Runs an RGB image through a network whose first output has exactly `count` values. */
bool cf_network_embed(CfNetwork *network, const CfNetworkInput *input, const CfImage *image,
                      float *out, size_t count, GError **error);

enum { CF_NETWORK_MAX_OUTPUTS = 16 };

typedef struct {
    const char *name; /* NULL for the network's first output */
    size_t count;     /* the number of values it must have */
    float *values;
} CfNetworkOutput;

/* Runs a batch of RGB images of one size, and fills each of `outputs`. */
bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error);
