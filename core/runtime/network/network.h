/* Neural networks on pictures, run by OpenVINO. A network may be run from several threads at once.
 * It may have threads of its own, so it must not be used across fork(). */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/image/image.h"

typedef struct CfNetwork CfNetwork;

/* How pixels become the NCHW float input: (pixel - mean) * scale, in the network's order of
 * channels. */
typedef struct {
    bool bgr;
    float mean[3], scale[3];
} CfNetworkInput;

/* A network's files, as cf_network_open() takes them. */
typedef struct {
    GBytes *graph, *weights;
} CfNetworkFiles;

static inline void cf_network_files_clear(CfNetworkFiles *files) {
    g_clear_pointer(&files->graph, g_bytes_unref);
    g_clear_pointer(&files->weights, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfNetworkFiles, cf_network_files_clear)

/* `graph` is an ONNX file with `weights` NULL, or the .xml of an OpenVINO IR with its .bin. The
 * network keeps references to them. `provider` is "cpu" for float32, or NULL or "auto" for
 * bfloat16 where the processor has it. The caller owns the network. */
CfNetwork *cf_network_open(GBytes *graph, GBytes *weights, const char *provider, GError **error);
/* Another network, compiled for one of the sizes that `network` takes. It is faster at that size,
 * and in bfloat16 its results differ slightly. */
CfNetwork *cf_network_for_size(const CfNetwork *network, int width, int height, GError **error);
void cf_network_free(CfNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfNetwork, cf_network_free)

/* Whether this provider's networks run faster in 8 bits: "auto", on an x86 without bfloat16. */
bool cf_network_prefers_8_bits(const char *provider);

typedef struct {
    const char *name; /* NULL for the network's first output */
    size_t count;     /* the number of values it must have */
    float *values;    /* the caller's */
} CfNetworkOutput;

/* Runs an RGB image, and fills each of `outputs`. */
bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *image,
                    const CfNetworkOutput *outputs, int output_count, GError **error);

/* Runs one image through a network whose first output has exactly `count` values. */
static inline bool cf_network_embed(CfNetwork *network, const CfNetworkInput *input,
                                    const CfImage *image, float *out, size_t count,
                                    GError **error) {
    return cf_network_run(network, input, image, &(CfNetworkOutput){NULL, count, out}, 1, error);
}
