#include "core/trainer/tune/pass.h"

#include "core/runtime/base/memory.h"
#include "core/runtime/base/simd.h"
#include "core/runtime/linalg/matrix.h"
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
    size_t largest; /* output */
    GPtrArray
        *slabs; /* from which all buffers are cut; the last has `room` bytes from `unused` on */
    float *unused;
    size_t room;
    GPtrArray *spare; /* buffers not in use; the last to be spent is reused first, from the cache */
};

/* On huge pages where the system has them: a pass touches some 25 MB, in strides. */
static float *new_buffer(CfPass *pass, size_t count) {
    enum { LINE = 64, HUGE_PAGE = 2 << 20, SLAB = 4 * HUGE_PAGE };
    size_t size = (count * sizeof(float) / LINE + 1) * LINE;
    if (size > pass->room) {
        pass->room = MAX((size / HUGE_PAGE + 1) * HUGE_PAGE, SLAB);
        pass->unused = aligned_alloc(HUGE_PAGE, pass->room);
        if (!pass->unused)
            g_error("out of memory for %zu values", count);
        cf_on_huge_pages(pass->unused, pass->room);
        g_ptr_array_add(pass->slabs, pass->unused);
    }
    float *values = pass->unused;
    pass->unused += size / sizeof(float);
    pass->room -= size;
    return values;
}

static float *take_spare(CfPass *pass) {
    return pass->spare->len ? g_ptr_array_steal_index(pass->spare, pass->spare->len - 1)
                            : new_buffer(pass, pass->largest);
}

static CfPass *pass_without_outputs(const CfLayers *layers) {
    int count = layers->count;
    CfPass *pass = g_new(CfPass, 1);
    *pass = (CfPass){layers, .states = g_new0(State, count),
                     .slabs = g_ptr_array_new_with_free_func(free), .spare = g_ptr_array_new()};
    for (int i = 0; i < count; i++) {
        const CfLayer *layer = &layers->layers[i];
        pass->states[i].patches = g_new(float, cf_patches_size(layer));
        pass->largest = MAX(pass->largest, cf_layer_size(layer));
    }
    return pass;
}

CfPass *cf_pass_new(const CfLayers *layers) {
    CfPass *pass = pass_without_outputs(layers);
    for (int i = 0; i < layers->count; i++) {
        size_t size = cf_layer_size(&layers->layers[i]);
        pass->states[i].output = new_buffer(pass, size);
        pass->states[i].negative = g_new(uint8_t, layers->layers[i].slopes.count ? size : 0);
    }
    return pass;
}

/* A layer takes over the buffer of one whose last reader has run. */
CfPass *cf_pass_new_forward_only(const CfLayers *layers, int kept) {
    CfPass *pass = pass_without_outputs(layers);
    g_autofree int *last_readers = g_new0(int, layers->count);
    for (int i = 0; i < layers->count; i++)
        last_readers[layers->layers[i].input] = last_readers[layers->layers[i].other] = i;
    for (int i = 0; i < layers->count; i++) {
        pass->states[i].output = take_spare(pass);
        for (int earlier = 0; earlier < i; earlier++)
            if (last_readers[earlier] == i && earlier != kept)
                g_ptr_array_add(pass->spare, pass->states[earlier].output);
    }
    return pass;
}

void cf_pass_free(CfPass *pass) {
    if (!pass)
        return;
    for (int i = 0; i < pass->network->count; i++) {
        g_free(pass->states[i].patches);
        g_free(pass->states[i].negative);
    }
    g_free(pass->states);
    g_ptr_array_unref(pass->spare);
    g_ptr_array_unref(pass->slabs);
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
    state->gradient = take_spare(pass);
    return true;
}

float *cf_pass_loss_gradient(CfPass *pass, int layer) {
    if (provide_gradient(pass, layer))
        memset(pass->states[layer].gradient, 0,
               cf_layer_size(&pass->network->layers[layer]) * sizeof(float));
    return pass->states[layer].gradient;
}

/* Both terms of a sum have its gradient. */
static void add_gradient(CfPass *pass, int layer, const float *by_out) {
    size_t size = cf_layer_size(&pass->network->layers[layer]);
    if (provide_gradient(pass, layer))
        memcpy(pass->states[layer].gradient, by_out, size * sizeof *by_out);
    else
        cf_add_scaled(pass->states[layer].gradient, 1, by_out, size);
}

CF_SIMD_CLONES
static void backward_elementwise(CfPass *pass, const CfLayer *layer, const State *state) {
    const CfLayer *input = &pass->network->layers[layer->input];
    size_t channels = layer->channels, size = cf_layer_size(input);
    float share = 1.0f / cf_layer_pixels(input);
    const float *in = pass->states[layer->input].output, *other = pass->states[layer->other].output;
    const float *out = state->output, *by_out = state->gradient;
    float *restrict by_in = cf_pass_loss_gradient(pass, layer->input);
    float *restrict by_other =
        layer->kind == CF_LAYER_GATE ? cf_pass_loss_gradient(pass, layer->other) : NULL;
    for (size_t at = 0; at < size; at += channels)
        if (by_other)
            for (size_t c = 0; c < channels; c++) {
                by_in[at + c] += by_out[at + c] * other[c];
                by_other[c] += by_out[at + c] * in[at + c];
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
        if (layer->weights.count) {
            backward_convolution(pass, i, i < tuned_layers ? gradient : NULL);
        } else if (layer->kind == CF_LAYER_SUM) {
            add_gradient(pass, layer->input, state->gradient);
            add_gradient(pass, layer->other, state->gradient);
        } else if (layer->kind != CF_LAYER_INPUT) {
            backward_elementwise(pass, layer, state);
        }
        g_ptr_array_add(pass->spare, g_steal_pointer(&state->gradient));
    }
}
