/* A network in ONNX Runtime. */
#pragma once

#include "core/network/network.h"

typedef struct CfRuntime CfRuntime;

typedef struct {
    const char *name;
    int64_t shape[4]; /* NCHW; negative where any size will do */
} CfRuntimeInput;

CfRuntime *cf_runtime_open(GBytes *onnx, const char *provider, CfRuntimeInput *input,
                           GError **error);
void cf_runtime_free(CfRuntime *runtime);

/* Lets runs of the CPU provider use spare cores, for a second copy of the weights. */
bool cf_runtime_widen(CfRuntime *runtime, GBytes *onnx, GError **error);

/* As cf_network_run(). */
bool cf_runtime_run(CfRuntime *runtime, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error);

#define cf_fail_output_count(error, given, wanted)                                                 \
    cf_fail(error, CF_ERROR_BAD_MODEL, "the network gives %zu values, not %zu", given, wanted)
