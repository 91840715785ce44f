#include "core/trainer/tune/depthwise.h"

#include "core/runtime/base/simd.h"

#ifndef __clang__
#pragma GCC optimize("fp-contract=fast") /* ISO C mode would forbid fused multiply-adds */
#endif

/* Loops over channels take GROUP at a time, as vectors that stay in registers. */
enum { LANES = 8, VECTORS = 4, GROUP = LANES * VECTORS, PIXELS = 2 };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* Along one axis, the taps of a pixel that fall inside the source: X forwards, and dY backwards. */
typedef struct {
    int count, first_tap, first_source;
} Span;

static Span forward_span(const CfLayer *layer, int place, int source_side) {
    int start = place * layer->stride - layer->padding, first = MAX(-start, 0);
    return (Span){MIN(layer->filter, source_side - start) - first, first, start + first};
}

/* The taps rise by the stride while the sources fall by one. */
static Span backward_span(const CfLayer *layer, int place, int source_side) {
    int stride = layer->stride, source = MIN((place + layer->padding) / stride, source_side - 1);
    int first = place + layer->padding - source * stride;
    return (Span){MIN((layer->filter - first + stride - 1) / stride, source + 1), first, source};
}

static Span span_of(const CfLayer *layer, bool backward, int place, int source_side) {
    return (backward ? backward_span : forward_span)(layer, place, source_side);
}

static bool same_taps(Span a, Span b) {
    return a.count == b.count && a.first_tap == b.first_tap;
}

/* Pixels of one row that use the same taps. All offsets and steps count floats. */
typedef struct {
    int pixels, channels, taps;
    size_t start, step, source_step;
    int weights[CF_MOST_TAPS], sources[CF_MOST_TAPS]; /* of each tap, for the first pixel */
} Run;

/* The longest run from pixel (y, x) on. Backwards, its pixels are a stride apart. */
static void find_run(const CfDepthwise *depthwise, bool backward, int y, int x, Run *run) {
    const CfLayer *layer = depthwise->layer;
    const CfLayer *source = backward ? layer : depthwise->input;
    int width = (backward ? depthwise->input : layer)->width, channels = layer->channels;
    int step = backward ? layer->stride : 1, direction = backward ? -1 : 1;
    Span rows = span_of(layer, backward, y, source->height),
         columns = span_of(layer, backward, x, source->width);
    /* The pixels that use the same taps are consecutive, and most runs end near the edge. */
    run->pixels = (width - x + step - 1) / step;
    if (run->pixels > 1 && !same_taps(columns, span_of(layer, backward, x + step, source->width)))
        run->pixels = 1;
    while (
        !same_taps(columns, span_of(layer, backward, x + (run->pixels - 1) * step, source->width)))
        run->pixels--;
    run->channels = channels;
    run->start = ((size_t)y * width + x) * channels;
    run->step = (size_t)step * channels;
    run->source_step = (size_t)(backward ? 1 : layer->stride) * channels;
    run->taps = 0;
    for (int i = 0; i < rows.count; i++)
        for (int j = 0; j < columns.count; j++) {
            int tap = (rows.first_tap + i * step) * layer->filter + columns.first_tap + j * step;
            int pixel = (rows.first_source + i * direction) * source->width + columns.first_source +
                        j * direction;
            run->weights[run->taps] = tap * channels;
            run->sources[run->taps++] = pixel * channels;
        }
}

/* `pixels` is a constant at each call. Neighbours that are summed together share the loads of the
 * weights, which are the limit. */
__attribute__((always_inline)) static inline void sum_pixels(const Run *run, size_t pixels,
                                                             const float *weights,
                                                             const float *source, const float *bias,
                                                             bool adds, float *out) {
    size_t step = run->step, source_step = run->source_step;
    int channels = run->channels, taps = run->taps, c = 0;
    for (; c + GROUP <= channels; c += GROUP) {
        Vector sums[PIXELS][VECTORS];
        for (size_t x = 0; x < pixels; x++)
            for (int v = 0; v < VECTORS; v++)
                sums[x][v] = (Vector){0};
        for (int t = 0; t < taps; t++)
            for (size_t x = 0; x < pixels; x++)
                for (int v = 0; v < VECTORS; v++)
                    sums[x][v] +=
                        ((const Vector *)(weights + c + run->weights[t]))[v] *
                        ((const Vector *)(source + c + run->sources[t] + x * source_step))[v];
        for (size_t x = 0; x < pixels; x++)
            for (int v = 0; v < VECTORS; v++) {
                if (adds)
                    sums[x][v] += ((Vector *)(out + c + x * step))[v];
                else if (bias)
                    sums[x][v] += ((const Vector *)(bias + c))[v];
                ((Vector *)(out + c + x * step))[v] = sums[x][v];
            }
    }
    for (; c < channels; c++)
        for (size_t x = 0; x < pixels; x++) {
            float sum = adds ? out[c + x * step] : bias ? bias[c] : 0;
            for (int t = 0; t < taps; t++)
                sum += weights[c + run->weights[t]] * source[c + run->sources[t] + x * source_step];
            out[c + x * step] = sum;
        }
}

/* The sums are added to the old values if `adds`, and otherwise to `bias`, if there is one. */
CF_SIMD_CLONES
static void sum_over_taps(const Run *run, const float *weights, const float *source,
                          const float *bias, bool adds, float *out) {

    out += run->start;
    for (int left = run->pixels; left > 0; left -= PIXELS) {
        if (left >= PIXELS)
            sum_pixels(run, PIXELS, weights, source, bias, adds, out);
        else
            sum_pixels(run, 1, weights, source, bias, adds, out);
        source += PIXELS * run->source_step;
        out += PIXELS * run->step;
    }
}

CF_SIMD_CLONES
static void sum_over_pixels(const Run *run, const float *in, const float *out_gradient,
                            float *gradient) {
    size_t pixels = run->pixels, step = run->step, source_step = run->source_step;
    const float *by_out = out_gradient + run->start;
    int c = 0;
    for (; c + GROUP <= run->channels; c += GROUP)
        for (int t = 0; t < run->taps; t++) {
            Vector sums[VECTORS] = {0};
            for (size_t x = 0; x < pixels; x++)
                for (int v = 0; v < VECTORS; v++)
                    sums[v] += ((const Vector *)(by_out + c + x * step))[v] *
                               ((const Vector *)(in + c + run->sources[t] + x * source_step))[v];
            for (int v = 0; v < VECTORS; v++)
                ((Vector *)(gradient + c + run->weights[t]))[v] += sums[v];
        }
    for (; c < run->channels; c++)
        for (int t = 0; t < run->taps; t++)
            for (size_t x = 0; x < pixels; x++)
                gradient[c + run->weights[t]] +=
                    by_out[c + x * step] * in[c + run->sources[t] + x * source_step];
}

void cf_depthwise_forward(const CfDepthwise *depthwise, int y, const float *in, float *out) {
    Run run;
    for (int x = 0; x < depthwise->layer->width; x += run.pixels) {
        find_run(depthwise, false, y, x, &run);
        sum_over_taps(&run, depthwise->weights, in, depthwise->bias, false, out);
    }
}

void cf_depthwise_input_gradient(const CfDepthwise *depthwise, int y, const float *out_gradient,
                                 bool adds, float *in_gradient) {
    Run run;
    int stride = depthwise->layer->stride;
    for (int phase = 0; phase < stride; phase++)
        for (int x = phase; x < depthwise->input->width; x += run.pixels * stride) {
            find_run(depthwise, true, y, x, &run);
            sum_over_taps(&run, depthwise->weights, out_gradient, NULL, adds, in_gradient);
        }
}

void cf_depthwise_weight_gradient(const CfDepthwise *depthwise, int y, const float *in,
                                  const float *out_gradient, float *gradient) {
    Run run;
    for (int x = 0; x < depthwise->layer->width; x += run.pixels) {
        find_run(depthwise, false, y, x, &run);
        sum_over_pixels(&run, in, out_gradient, gradient);
    }
}
