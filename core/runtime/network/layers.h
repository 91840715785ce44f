/* A convolutional network in the form that tuning and quantising need: layers, and their weights
 * in one array of float32 parameters. The readers in formats/ make it from the makers' files.
 *
 * A layer's output is height x width x channels, with channels last. Tuned branches are stored as
 * parameters, so their order is part of the model file's format. */
#pragma once

#include "core/runtime/network/network.h"

enum { CF_MOST_TAPS = 256 }; /* filter x filter */

typedef enum {
    CF_LAYER_INPUT,       /* the picture, scaled and shifted for each channel */
    CF_LAYER_CONVOLUTION, /* weights: outputs x inputs x filter x filter */
    CF_LAYER_DEPTHWISE,   /* weights: filter x filter x channels */
    CF_LAYER_MEAN,        /* over all pixels */
    CF_LAYER_SIGMOID,
    CF_LAYER_GATE, /* `input` times the one pixel of `other` */
    CF_LAYER_SUM,  /* `input` plus `other` */
} CfLayerKind;

typedef struct {
    size_t start, count; /* in the parameters */
} CfSlice;

/* Both kinds of convolution add each channel's bias, and then multiply its negative values by its
 * slope. Either slice may be empty. */
typedef struct {
    CfLayerKind kind;
    int input, other; /* earlier layers */
    int height, width, channels;
    int filter, stride, padding;
    CfSlice weights, bias, slopes;
} CfLayer;

typedef struct {
    int count;
    CfLayer *layers; /* the first is the input, and the last the output */
    size_t parameter_count;
    float *parameters; /* layer by layer: weights, bias, slopes */
    float input_scale[3], input_shift[3];
} CfLayers;

/* The input layer alone, with room for `most` layers. It takes pixels as they are. */
CfLayers *cf_layers_new(int height, int width, int most);
void cf_layers_free(CfLayers *layers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfLayers, cf_layers_free)

/* Appends a layer, and gives it the sides that follow from its input's. Only a convolution needs
 * `channels`. */
CfLayer *cf_layers_add(CfLayers *layers, CfLayer layer);

/* Appends `count` parameters as `slice`. The caller fills them in before it adds the next. */
float *cf_layers_add_slice(CfLayers *layers, CfSlice *slice, size_t count);

/* A slice's values among `parameters`, or NULL if it is empty. */
static inline const float *cf_slice_values(CfSlice slice, const float *parameters) {
    return slice.count ? parameters + slice.start : NULL;
}

static inline size_t cf_layer_pixels(const CfLayer *layer) {
    return (size_t)layer->height * layer->width;
}

static inline size_t cf_layer_size(const CfLayer *layer) {
    return cf_layer_pixels(layer) * layer->channels;
}
