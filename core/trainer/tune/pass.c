#include "core/trainer/tune/pass.h"

#include "core/runtime/base/simd.h"
#include "core/trainer/tune/convolution.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    float *output, *patches;
    uint8_t *negative;
    float *gradient; /* by the output; NULL until a reader has added to it, and once it is spent */
} State;

struct CfPass {
    const CfLayers *network;
    const float *parameters;
    State *states;
    size_t largest;   /* output */
    GPtrArray *spare; /* gradient buffers; the last to be spent is reused first, from the cache */
};

/* On a cache line, so that no vector straddles two. g_free() releases it. */
static float *new_floats(size_t count) {
    enum { LINE = 64 };
    float *values = aligned_alloc(LINE, (count * sizeof(float) / LINE + 1) * LINE);
    if (!values)
        g_error("out of memory for %zu values", count);
    return values;
}

CfPass *cf_pass_new(const CfLayers *layers) {
    CfPass *pass = g_new(CfPass, 1);
    *pass = (CfPass){layers, .states = g_new0(State, layers->count),
                     .spare = g_ptr_array_new_with_free_func(g_free)};
    for (int i = 0; i < layers->count; i++) {
        const CfLayer *layer = &layers->layers[i];
        size_t size = cf_layer_size(layer);
        pass->states[i] = (State){
            new_floats(size), g_new(float, cf_patches_size(layer, &layers->layers[layer->input])),
            g_new(uint8_t, layer->slope == 1 ? 0 : size)};
        pass->largest = MAX(pass->largest, size);
    }
    return pass;
}

void cf_pass_free(CfPass *pass) {
    if (!pass)
        return;
    for (State *state = pass->states; state < pass->states + pass->network->count; state++) {
        g_free(state->output);
        g_free(state->patches);
        g_free(state->negative);
        g_free(state->gradient);
    }
    g_free(pass->states);
    g_ptr_array_unref(pass->spare);
    g_free(pass);
}

static CfConvolution convolution_at(const CfPass *pass, int index) {
    const CfLayer *layer = &pass->network->layers[index];
    const State *state = &pass->states[index];
    return (CfConvolution){layer, &pass->network->layers[layer->input], pass->parameters,
                           state->patches ? state->patches : pass->states[layer->input].output,
                           state->negative};
}

static void read_picture(CfPass *pass, const CfNetworkInput *input, const CfImage *image) {
    const CfLayers *network = pass->network;
    size_t size = cf_layer_size(network->layers);
    for (int c = 0; c < 3; c++) {
        const uint8_t *pixels = image->pixels + (input->bgr ? 2 - c : c);
        float scale = input->scale[c] * network->input_scale[c];
        float shift = network->input_shift[c] - input->mean[c] * scale;
        for (size_t at = 0; at < size; at += 3)
            pass->states->output[at + c] = pixels[at] * scale + shift;
    }
}

CF_SIMD_CLONES
static void forward_elementwise(const CfLayer *layer, const CfLayer *input, const float *in,
                                const float *other, float *restrict out) {
    size_t channels = layer->channels, size = cf_layer_size(input);
    float share = 1.0f / cf_layer_pixels(input);
    if (layer->kind == CF_LAYER_MEAN)
        memset(out, 0, channels * sizeof *out);
    for (size_t at = 0; at < size; at += channels)
        if (layer->kind == CF_LAYER_MEAN)
            for (size_t c = 0; c < channels; c++)
                out[c] += share * in[at + c];
        else if (layer->kind == CF_LAYER_GATE)
            for (size_t c = 0; c < channels; c++)
                out[at + c] = in[at + c] * other[c];
        else if (layer->kind == CF_LAYER_SUM)
            for (size_t c = 0; c < channels; c++)
                out[at + c] = in[at + c] + other[at + c];
        else
            for (size_t c = 0; c < channels; c++)
                out[at + c] = 1 / (1 + expf(-in[at + c]));
}

void cf_pass_forward(CfPass *pass, const float *parameters, const CfNetworkInput *input,
                     const CfImage *image) {
    pass->parameters = parameters;
    read_picture(pass, input, image);
    for (int i = 1; i < pass->network->count; i++) {
        CfConvolution step = convolution_at(pass, i);
        const float *in = pass->states[step.layer->input].output;
        State *state = &pass->states[i];
        if (state->patches)
            cf_gather_patches(step.layer, step.input, in, state->patches);
        if (step.layer->weights.count)
            cf_convolution_forward(&step, state->output);
        else
            forward_elementwise(step.layer, step.input, in, pass->states[step.layer->other].output,
                                state->output);
    }
}

const float *cf_pass_output(const CfPass *pass, int layer) {
    return pass->states[layer].output;
}

/* True if the layer had none, and the buffer's contents are arbitrary. */
static bool provide_gradient(CfPass *pass, int layer) {
    State *state = &pass->states[layer];
    if (state->gradient)
        return false;
    state->gradient = pass->spare->len ? g_ptr_array_steal_index(pass->spare, pass->spare->len - 1)
                                       : new_floats(pass->largest);
    return true;
}

float *cf_pass_loss_gradient(CfPass *pass, int layer) {
    if (provide_gradient(pass, layer))
        memset(pass->states[layer].gradient, 0,
               cf_layer_size(&pass->network->layers[layer]) * sizeof(float));
    return pass->states[layer].gradient;
}

CF_SIMD_CLONES
static void backward_elementwise(CfPass *pass, const CfLayer *layer, const State *state) {
    const CfLayer *input = &pass->network->layers[layer->input];
    size_t channels = layer->channels, size = cf_layer_size(input);
    float share = 1.0f / cf_layer_pixels(input);
    bool has_other = layer->kind == CF_LAYER_GATE || layer->kind == CF_LAYER_SUM;
    const float *in = pass->states[layer->input].output, *other = pass->states[layer->other].output;
    const float *out = state->output, *by_out = state->gradient;
    float *restrict by_in = cf_pass_loss_gradient(pass, layer->input);
    float *restrict by_other = has_other ? cf_pass_loss_gradient(pass, layer->other) : NULL;
    for (size_t at = 0; at < size; at += channels)
        if (layer->kind == CF_LAYER_GATE)
            for (size_t c = 0; c < channels; c++) {
                by_in[at + c] += by_out[at + c] * other[c];
                by_other[c] += by_out[at + c] * in[at + c];
            }
        else if (layer->kind == CF_LAYER_SUM)
            for (size_t c = 0; c < channels; c++) {
                by_in[at + c] += by_out[at + c];
                by_other[at + c] += by_out[at + c];
            }
        else if (layer->kind == CF_LAYER_MEAN)
            for (size_t c = 0; c < channels; c++)
                by_in[at + c] += share * by_out[c];
        else
            for (size_t c = 0; c < channels; c++)
                by_in[at + c] += by_out[at + c] * out[at + c] * (1 - out[at + c]);
}

static void backward_convolution(CfPass *pass, int index, float *gradient) {
    CfConvolution step = convolution_at(pass, index);
    int input = step.layer->input;
    bool is_first = input > 0 && provide_gradient(pass, input);
    cf_convolution_backward(&step, pass->states[index].gradient, gradient,
                            input > 0 ? pass->states[input].gradient : NULL, is_first);
}

void cf_pass_backward(CfPass *pass, int tuned_layers, float *gradient) {
    for (int i = pass->network->count - 1; i >= 0; i--) {
        const CfLayer *layer = &pass->network->layers[i];
        State *state = &pass->states[i];
        if (!state->gradient)
            continue;
        if (layer->weights.count)
            backward_convolution(pass, i, i < tuned_layers ? gradient : NULL);
        else if (layer->kind != CF_LAYER_INPUT)
            backward_elementwise(pass, layer, state);
        g_ptr_array_add(pass->spare, g_steal_pointer(&state->gradient));
    }
}
