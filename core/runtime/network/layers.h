/* A convolutional network in the form that tuning and quantising need: layers, and their weights
 * in one array of float32 parameters. It is read from an OpenVINO IR, and the parameters can be
 * written back into a copy of that IR's .bin.
 *
 * A layer's output is height x width x channels, with channels last. */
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
    size_t file_offset;
    bool is_half; /* in the file */
} CfSlice;

/* Both kinds of convolution add their bias, and then multiply negative values by `slope`. */
typedef struct {
    CfLayerKind kind;
    int input, other; /* earlier layers */
    int height, width, channels;
    int filter, stride, padding;
    CfSlice weights, bias;
    float slope;
    CfSlice slopes; /* one a channel, instead; only SFace has them, and it is not tuned */
} CfLayer;

typedef struct {
    int count;
    CfLayer *layers; /* the first is the input, and the last the output */
    size_t parameter_count;
    float *parameters; /* layer by layer */
    float input_scale[3], input_shift[3];
    GBytes *bin; /* NULL unless it was read from an IR */
} CfLayers;

/* A network with any other kind of layer is CF_ERROR_BAD_MODEL, and the message names it. */
CfLayers *cf_layers_read(const CfNetworkFiles *files, GError **error);
void cf_layers_free(CfLayers *layers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfLayers, cf_layers_free)

/* A copy of the .bin with these parameters, which the caller releases. */
GBytes *cf_layers_write(const CfLayers *layers, const float *parameters);

static inline size_t cf_layer_pixels(const CfLayer *layer) {
    return (size_t)layer->height * layer->width;
}

static inline size_t cf_layer_size(const CfLayer *layer) {
    return cf_layer_pixels(layer) * layer->channels;
}

/* From a layer's weights to its bias, and from that to NULL. */
static inline const CfSlice *cf_next_slice(const CfLayer *layer, const CfSlice *slice) {
    return slice == &layer->weights ? &layer->bias : NULL;
}
