/* What is measured on an aligned face. A recipe is a list of such blocks. */
#pragma once

#include "core/face/face.h"
#include "core/network/network.h"
#include "core/network/weights.h"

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
    char file[128];  /* a name in the weights folder */
    char sha256[65]; /* pins that file */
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
 * for "network": a description file's path, or NULL for the one in the weights folder. */
bool cf_feature_named(const char *name, const char *network, CfFeature *feature, GError **error);

/* Refuses settings that cannot be measured. */
bool cf_feature_check(const CfFeature *feature, GError **error);

size_t cf_feature_length(const CfFeature *feature);

/* Aligns the face and writes cf_feature_length() values of unit length. Intensity is in row
 * order. `network` is the opened network of a CF_FEATURE_NETWORK. */
bool cf_feature_measure(const CfFeature *feature, CfNetwork *network, CfPicture *picture,
                        const CfFace *face, float *out, GError **error);
