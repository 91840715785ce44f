#include "core/runtime/network/layers.h"

CfLayers *cf_layers_new(int height, int width, int most) {
    CfLayers layers = {1, g_new0(CfLayer, most), .input_scale = {1, 1, 1}};
    layers.layers[0] = (CfLayer){CF_LAYER_INPUT, .height = height, .width = width, .channels = 3};
    return g_memdup2(&layers, sizeof layers);
}

void cf_layers_free(CfLayers *layers) {
    if (!layers)
        return;
    g_free(layers->layers);
    g_free(layers->parameters);
    g_free(layers);
}

static int side_after(const CfLayer *layer, int side) {
    if (layer->filter)
        return (side + 2 * layer->padding - layer->filter) / layer->stride + 1;
    return layer->kind == CF_LAYER_MEAN ? 1 : side;
}

CfLayer *cf_layers_add(CfLayers *layers, CfLayer layer) {
    const CfLayer *input = &layers->layers[layer.input];
    layer.height = side_after(&layer, input->height);
    layer.width = side_after(&layer, input->width);
    if (layer.kind != CF_LAYER_CONVOLUTION)
        layer.channels = input->channels;
    layers->layers[layers->count] = layer;
    return &layers->layers[layers->count++];
}

float *cf_layers_add_slice(CfLayers *layers, CfSlice *slice, size_t count) {
    *slice = (CfSlice){layers->parameter_count, count};
    layers->parameter_count += count;
    layers->parameters = g_renew(float, layers->parameters, layers->parameter_count);
    return layers->parameters + slice->start;
}
