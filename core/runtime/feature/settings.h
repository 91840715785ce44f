/* A feature's settings, as a model file stores them, and the aligned face that it takes. */
#pragma once

#include "core/runtime/face/face.h"
#include "core/runtime/network/network.h"
#include "core/runtime/network/weights.h"

typedef enum {
    CF_FEATURE_INTENSITY,
    CF_FEATURE_LBP,
    CF_FEATURE_GRADIENT,
    CF_FEATURE_NETWORK,
    CF_FEATURE_KINDS,
} CfFeatureKind;

/* The aligned picture that a feature is measured on: its size, and where the first
 * `point_count` landmarks (2 for the eyes alone, or all 5) are brought to. */
typedef struct {
    int width, height;
    int point_count;
    CfPoint points[CF_LANDMARKS];
} CfCrop;

typedef struct {
    char file[128];                  /* in the weights folder: ONNX, or the .xml of an IR */
    char sha256[CF_SHA256_SIZE];     /* pins that file */
    char bin_sha256[CF_SHA256_SIZE]; /* pins an IR's .bin; empty for ONNX */
    int outputs;
    CfNetworkInput input;
} CfNetworkSpec;

typedef struct {
    CfFeatureKind kind;
    CfCrop crop;
    float blur;            /* Gaussian sigma, in crop pixels, applied first */
    int cell;              /* side of a pooling cell in crop pixels: 4 takes 128 px to 32 values */
    int radius;            /* LBP: of the sampling circle */
    int frequencies;       /* gradient: how many DCT coefficients are kept */
    CfNetworkSpec network; /* for CF_FEATURE_NETWORK */
} CfFeature;

/* A face, brought to a feature's crop. */
typedef struct {
    CfImage image; /* RGB for a network, else grey */
    float zoom;    /* how far the picture was enlarged for it */
} CfAligned;

static inline void cf_aligned_clear(CfAligned *aligned) {
    cf_image_clear(&aligned->image);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfAligned, cf_aligned_clear)
