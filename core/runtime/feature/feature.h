/* What is measured on an aligned face. A recipe is a list of such blocks. */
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

/* A crop with level eyes `distance` apart on row `row`. */
CfCrop cf_crop_by_eyes(int width, int height, float distance, float row);

extern const char *const cf_feature_names[CF_FEATURE_KINDS];

/* The usual settings of the feature called `name`. `network` describes the embedding network
 * for "network", as for cf_network_spec_read(). */
bool cf_feature_named(const char *name, const char *network, CfFeature *feature, GError **error);

/* Refuses settings that cannot be measured. */
bool cf_feature_check(const CfFeature *feature, GError **error);

size_t cf_feature_length(const CfFeature *feature);

/* A face, brought to a feature's crop. */
typedef struct {
    CfImage image; /* RGB for a network, else grey */
    float zoom;    /* how far the picture was enlarged for it */
} CfAligned;

static inline void cf_aligned_clear(CfAligned *aligned) {
    cf_image_clear(&aligned->image);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfAligned, cf_aligned_clear)

/* From the picture's coordinates to the crop's. */
CfSimilarity cf_crop_map(const CfCrop *crop, const CfFace *face);

/* The caller clears `aligned`, also on failure. */
bool cf_feature_align(const CfFeature *feature, CfPicture *picture, const CfFace *face,
                      CfAligned *aligned, GError **error);

/* Writes cf_feature_length() values of unit length: those of the face, plus `mirror` times those of
 * its mirror image. Intensity is in row order. `network` is the opened network of a
 * CF_FEATURE_NETWORK. */
bool cf_feature_measure(const CfFeature *feature, CfNetwork *network, const CfAligned *aligned,
                        float mirror, float *out, GError **error);
