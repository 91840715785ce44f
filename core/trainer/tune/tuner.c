#include "core/trainer/tune/tuner.h"

#include "core/runtime/feature/network_spec.h"

#include "core/trainer/tune/augment.h"
#include "core/trainer/tune/loss.h"
#include "core/trainer/tune/pass.h"

#include <math.h>

/* Shares of the layers: those before the first learn, and the maps are compared at the second. */
static const float TUNED_DEPTH = 0.75f, MAP_DEPTH = 0.8f;

static const float MOMENTUM = 0.9f, SQUARE_MOMENTUM = 0.99f, LEAST_SQUARE = 1e-24f;

enum { WARM_UP_STEPS = 20, ADAM_CHUNK = 1 << 13 };

/* One picture of a batch. */
typedef struct {
    const CfTuningPair *pair;
    CfVariation variation;
    float *gradient, loss;
} Example;

/* What a thread needs for one example. The teacher is the fixed network, run on the photo. */
typedef struct {
    CfPass *teacher, *student;
} Passes;

static void free_passes(void *item) {
    Passes *passes = item;
    cf_pass_free(passes->teacher);
    cf_pass_free(passes->student);
    g_free(passes);
}

struct CfTuner {
    CfFeature block;
    CfLayers *network; /* with the fixed parameters */
    int tuned_layers, map_layer;
    size_t tuned_count; /* the parameters that learn, which are the first */
    float *parameters, *scales, *mean, *mean_square;
    size_t step;
    GRand *random;
    const CfMatrix *people;
    Example batch[CF_TUNING_BATCH];
    float rate;        /* of this step, with Adam's correction of bias */
    GAsyncQueue *idle; /* of Passes; there come to be as many as threads */
};

/* The last residual sum up to MAP_DEPTH or, in a network with none, the layer there. */
static int choose_map_layer(const CfLayers *network) {
    int deepest = (int)(MAP_DEPTH * (float)(network->count - 1));
    for (int layer = deepest; layer > 0; layer--)
        if (network->layers[layer].kind == CF_LAYER_SUM)
            return layer;
    return deepest;
}

/* Gives the root mean square of `count` parameters, `stride` apart, to each of them. */
static void set_scale(CfTuner *tuner, size_t first, size_t count, size_t stride) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(tuner->parameters[first + i * stride], 2);
    for (size_t i = 0; i < count; i++)
        tuner->scales[first + i * stride] = (float)sqrt(squares / (double)count);
}

static void set_scales(CfTuner *tuner, const CfLayer *layer) {
    size_t filters = layer->channels, length = layer->weights.count / filters;
    bool depthwise = layer->kind == CF_LAYER_DEPTHWISE;
    for (size_t filter = 0; filter < filters; filter++)
        set_scale(tuner, layer->weights.start + filter * (depthwise ? 1 : length), length,
                  depthwise ? filters : 1);
    set_scale(tuner, layer->bias.start, layer->bias.count, 1);
    tuner->tuned_count = MAX(tuner->tuned_count, layer->weights.start + layer->weights.count);
    tuner->tuned_count = MAX(tuner->tuned_count, layer->bias.start + layer->bias.count);
}

static CfLayers *read_network(const CfFeature *block, GError **error) {
    g_autoptr(CfLayers) network = cf_network_spec_layers(&block->network, error);
    if (network &&
        (network->layers->width != block->crop.width ||
         network->layers->height != block->crop.height ||
         cf_layer_size(&network->layers[network->count - 1]) != cf_feature_length(block) ||
         cf_layer_pixels(&network->layers[network->count - 1]) != 1))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "it does not take its crop to one vector");
    return g_steal_pointer(&network);
}

CfTuner *cf_tuner_new(const CfFeature *block, uint32_t seed, GError **error) {
    CfLayers *network = read_network(block, error);
    if (!network)
        return NULL;
    size_t count = network->parameter_count;
    CfTuner *tuner = g_new(CfTuner, 1);
    *tuner = (CfTuner){.block = *block,
                       .network = network,
                       .tuned_layers = (int)ceilf(TUNED_DEPTH * (float)network->count),
                       .map_layer = choose_map_layer(network),
                       .parameters = g_memdup2(network->parameters, count * sizeof(float)),
                       .scales = g_new0(float, count),
                       .mean = g_new0(float, count),
                       .mean_square = g_new0(float, count),
                       .random = g_rand_new_with_seed(seed),
                       .idle = g_async_queue_new_full(free_passes)};
    for (int layer = 0; layer < tuner->tuned_layers; layer++)
        set_scales(tuner, &network->layers[layer]);
    for (int i = 0; i < CF_TUNING_BATCH; i++)
        tuner->batch[i].gradient = g_new(float, tuner->tuned_count);
    return tuner;
}

void cf_tuner_free(CfTuner *tuner) {
    if (!tuner)
        return;
    for (int i = 0; i < CF_TUNING_BATCH; i++)
        g_free(tuner->batch[i].gradient);
    g_async_queue_unref(tuner->idle);
    g_rand_free(tuner->random);
    g_free(tuner->mean_square);
    g_free(tuner->mean);
    g_free(tuner->scales);
    g_free(tuner->parameters);
    cf_layers_free(tuner->network);
    g_free(tuner);
}

static Passes *take_passes(CfTuner *tuner) {
    Passes *passes = g_async_queue_try_pop(tuner->idle);
    if (!passes) {
        passes = g_new(Passes, 1);
        *passes = (Passes){cf_pass_new_forward_only(tuner->network, tuner->map_layer),
                           cf_pass_new(tuner->network)};
    }
    return passes;
}

/* Runs the fixed network on the photo, varied as the probe is, and finishes the probe. */
static void show_photo(const CfTuner *tuner, CfPass *teacher, const Example *example,
                       CfImage *probe) {
    g_auto(CfImage) photo =
        cf_vary_geometry(&tuner->block, &example->pair->photo, example->variation);
    cf_vary_medium(probe, &photo, example->variation);
    cf_vary_shape(probe, example->variation);
    cf_vary_shape(&photo, example->variation);
    cf_pass_forward(teacher, tuner->network->parameters, &tuner->block.network.input, &photo);
}

/* A reshaped face is nobody's in the set, so its target is the fixed network's output. */
static float identity_loss(const CfTuner *tuner, const Passes *passes, const Example *example) {
    int last = tuner->network->count - 1;
    const float *output = cf_pass_output(passes->student, last);
    float *gradient = cf_pass_loss_gradient(passes->student, last);
    if (!example->pair->photo.image.pixels || !example->variation.reshapes)
        return cf_identity_loss(output, tuner->people, example->pair->person, gradient);
    g_auto(CfMatrix) target = cf_matrix_new(1, tuner->people->columns);
    memcpy(target.values, cf_pass_output(passes->teacher, last), target.columns * sizeof(float));
    cf_normalize(target.values, target.columns);
    return cf_identity_loss(output, &target, 0, gradient);
}

static void learn_from(size_t index, void *context) {
    CfTuner *tuner = context;
    Example *example = &tuner->batch[index];
    bool has_photo = example->pair->photo.image.pixels;
    int map = tuner->map_layer;
    Passes *passes = take_passes(tuner);
    CfPass *pass = passes->student;
    g_auto(CfImage) probe =
        cf_vary_geometry(&tuner->block, &example->pair->probe, example->variation);
    if (has_photo)
        show_photo(tuner, passes->teacher, example, &probe);
    cf_vary_tones(&probe, example->variation);

    cf_pass_forward(pass, tuner->parameters, &tuner->block.network.input, &probe);
    example->loss = identity_loss(tuner, passes, example);
    if (has_photo)
        example->loss += cf_feature_map_loss(
            cf_pass_output(pass, map), cf_pass_output(passes->teacher, map),
            cf_layer_size(&tuner->network->layers[map]), cf_pass_loss_gradient(pass, map));
    memset(example->gradient, 0, tuner->tuned_count * sizeof(float));
    cf_pass_backward(pass, tuner->tuned_layers, example->gradient);
    g_async_queue_push(tuner->idle, passes);
}

static void update_chunk(size_t chunk, void *context) {
    const CfTuner *tuner = context;
    size_t first = chunk * ADAM_CHUNK, end = MIN(first + ADAM_CHUNK, tuner->tuned_count);
    float *gradient = tuner->batch[0].gradient, rate = tuner->rate;
    for (int i = 1; i < CF_TUNING_BATCH; i++)
        cf_add_scaled(gradient + first, 1, tuner->batch[i].gradient + first, end - first);
    float *mean = tuner->mean, *square = tuner->mean_square, *parameters = tuner->parameters;
    const float *scales = tuner->scales;
#pragma omp simd
    for (size_t i = first; i < end; i++) {
        mean[i] += (1 - MOMENTUM) * (gradient[i] - mean[i]);
        square[i] += (1 - SQUARE_MOMENTUM) * (gradient[i] * gradient[i] - square[i]);
        parameters[i] -= rate * scales[i] * mean[i] / sqrtf(square[i] + LEAST_SQUARE);
    }
}

static void take_adam_step(CfTuner *tuner, float rate) {
    float step = (float)++tuner->step;
    tuner->rate = rate * (sqrtf(1 - powf(SQUARE_MOMENTUM, step)) / (1 - powf(MOMENTUM, step)));
    cf_parallel_for_blas((tuner->tuned_count + ADAM_CHUNK - 1) / ADAM_CHUNK, update_chunk, tuner);
}

/* Draws the pairs in a new random order each time that all have been seen. */
static const CfTuningPair *next_pair(CfTuner *tuner, const CfTuningPair **order, size_t count,
                                     size_t drawn) {
    size_t place = drawn % count;
    size_t chosen = g_rand_int_range(tuner->random, (gint32)place, (gint32)count);
    const CfTuningPair *pair = order[chosen];
    order[chosen] = order[place];
    return order[place] = pair;
}

float cf_tuner_run(CfTuner *tuner, const CfTuningRun *run) {
    g_autofree const CfTuningPair **order = g_new(const CfTuningPair *, run->pair_count);
    for (size_t i = 0; i < run->pair_count; i++)
        order[i] = &run->pairs[i];
    size_t warm_up = CLAMP(run->steps / 5, 1, WARM_UP_STEPS), counted = run->steps / 10 + 1;
    float loss = 0;
    tuner->people = run->people;

    for (size_t step = 0; step < run->steps; step++) {
        for (size_t i = 0; i < CF_TUNING_BATCH; i++) {
            tuner->batch[i].pair =
                next_pair(tuner, order, run->pair_count, step * CF_TUNING_BATCH + i);
            tuner->batch[i].variation = cf_variation_draw(tuner->random);
        }
        cf_parallel_for_blas(CF_TUNING_BATCH, learn_from, tuner);
        float rise = (float)(step + 1) / warm_up;
        float fall = (float)(run->steps - step) / (run->steps - warm_up + 1);
        take_adam_step(tuner, run->rate * fminf(rise, fall));
        for (int i = 0; step + counted >= run->steps && i < CF_TUNING_BATCH; i++)
            loss += tuner->batch[i].loss / CF_TUNING_BATCH / counted;
        cf_progress(run->progress->shown, "tuning the networks", ++run->progress->done,
                    run->progress->total);
    }

    return loss;
}

GBytes *cf_tuner_weights(const CfTuner *tuner, float share) {
    size_t count = tuner->tuned_count;
    const float *start = tuner->network->parameters;
    float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = start[i] + share * (tuner->parameters[i] - start[i]);
    return g_bytes_new_take(values, count * sizeof *values);
}
