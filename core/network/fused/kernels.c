/* AVX-512. Dense convolutions, which are nine tenths of the work, multiply in bfloat16 and add in
 * float32, which is twice the rate of float32 alone. Everything else is float32. */
#include "core/network/fused/kernels.h"

#include <math.h>

#ifdef __x86_64__

#include <immintrin.h>

#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl,avx512bf16")))
#define INLINED KERNEL __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 16")

/* A tile of sums fills 16 registers: 4 pixels of 4 vectors, or 16 pixels of one. */
enum { TILE = 16, WIDE = 4, MAX_KERNEL_ROWS = 16 };

/* Intel's processors with these instructions run them no faster than float32. */
bool cf_kernels_available(void) {
    return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
}

static int vectors_in_tile(const CfStep *step) {
    return step->lanes % (WIDE * CF_LANES) == 0 ? WIDE : 1;
}

/* Of inputs under one row of the kernel. */
static int pair_count(const CfStep *step, int input_lanes) {
    return (step->kernel * input_lanes + 1) / 2;
}

/* Each rounding error is carried to the next weight, so that it cancels on smooth input. */
static uint16_t to_bfloat(float value, float *carry) {
    union {
        float value;
        uint32_t bits;
    } rounded = {value + *carry};
    rounded.bits = (rounded.bits + 0x8000) & 0xffff0000;
    *carry += value - rounded.value;
    return rounded.bits >> 16;
}

/* [block of channels][kernel row][pair of inputs][channel][2] */
static void pack_dense(CfStep *step, const CfStep *input) {
    size_t pairs = pair_count(step, input->lanes), block = vectors_in_tile(step) * CF_LANES;
    uint16_t *packed = step->packed = g_aligned_alloc0(step->lanes * pairs * step->kernel, 4, 64);
    const float *weight = step->weights;
    for (int channel = 0; channel < step->channels; channel++) {
        uint16_t *own =
            packed + 2 * (channel / block * block * pairs * step->kernel + channel % block);
        float carry = 0;
        for (int from = 0; from < input->channels; from++)
            for (int y = 0; y < step->kernel; y++)
                for (int x = 0; x < step->kernel; x++) {
                    size_t at = y * 2 * pairs + x * input->lanes + from;
                    own[at / 2 * 2 * block + at % 2] = to_bfloat(*weight++, &carry);
                }
    }
}

/* [vector of channels][tap][channel] */
static void pack_depthwise(CfStep *step) {
    size_t taps = step->kernel * step->kernel;
    float *packed = step->packed = g_aligned_alloc0(step->lanes * taps, 4, 64);
    for (int channel = 0; channel < step->channels; channel++)
        for (size_t tap = 0; tap < taps; tap++)
            packed[(channel / CF_LANES * taps + tap) * CF_LANES + channel % CF_LANES] =
                step->weights[channel * taps + tap];
}

void cf_kernel_pack(CfStep *step, CfStep *input) {
    if (step->kind == CF_STEP_DENSE)
        pack_dense(step, input);
    if (step->kind == CF_STEP_DEPTHWISE)
        pack_depthwise(step);
    g_clear_pointer(&step->weights, g_free);
    if (step->kind == CF_STEP_DENSE && step->kernel == 1 && input->kind == CF_STEP_DEPTHWISE &&
        input->readers == 1)
        input->writes_bfloat = step->reads_bfloat = true;
}

INLINED __m512 activate(__m512 sum, __m512 slope) {
    return _mm512_mask_mul_ps(sum, _mm512_cmp_ps_mask(sum, _mm512_setzero_ps(), _CMP_LT_OQ), sum,
                              slope);
}

typedef struct {
    const uint16_t *inputs;
    size_t row_step, pixel_step; /* in `inputs` */
    int pairs;
} Patches;

INLINED void dense_tile(const CfStep *step, Patches patches, const uint16_t *weights, int channel,
                        int vectors, int pixels, float *out) {
    __m512 sums[TILE];
    UNROLLED for (int i = 0; i < TILE; i++) sums[i] =
        _mm512_loadu_ps(step->bias + channel + i % vectors * CF_LANES);
    for (int y = 0; y < step->kernel; y++) {
        const uint16_t *inputs = patches.inputs + y * patches.row_step;
        for (int pair = 0; pair < patches.pairs;
             pair++, inputs += 2, weights += vectors * 2 * CF_LANES)
            UNROLLED for (int i = 0; i < TILE; i++) {
                int32_t two;
                memcpy(&two, inputs + i / vectors * patches.pixel_step, sizeof two);
                __m512i row = _mm512_load_si512(weights + i % vectors * 2 * CF_LANES);
                sums[i] =
                    _mm512_dpbf16_ps(sums[i], (__m512bh)row, (__m512bh)_mm512_set1_epi32(two));
            }
    }
    if (step->activated)
        UNROLLED for (int i = 0; i < TILE; i++) sums[i] =
            activate(sums[i], _mm512_loadu_ps(step->slope + channel + i % vectors * CF_LANES));
    size_t lanes = step->lanes;
    UNROLLED for (int i = 0; i < TILE; i++) if (i / vectors < pixels)
        _mm512_storeu_ps(out + i / vectors * lanes + i % vectors * CF_LANES, sums[i]);
}

INLINED void dense_tiles(const CfStep *step, Patches patches, size_t pixel_step, int vectors,
                         int width, float *out) {
    patches.pixel_step = pixel_step;
    for (int channel = 0; channel < step->lanes; channel += vectors * CF_LANES) {
        const uint16_t *weights =
            (uint16_t *)step->packed + (size_t)2 * channel * patches.pairs * step->kernel;
        Patches moved = patches;
        for (int x = 0; x < width;
             x += TILE / vectors, moved.inputs += TILE / vectors * patches.pixel_step)
            dense_tile(step, moved, weights, channel, vectors, width - x,
                       out + (size_t)x * step->lanes + channel);
    }
}

/* The inputs under one row of the kernel are contiguous, so no patch needs copying out. */
INLINED Patches round_inputs(const CfStep *step, const CfRows *input, int y, uint16_t *scratch) {
    size_t count = (size_t)(input->width + 2 * step->pad) * input->lanes;
    Patches patches = {scratch, count / 32 * 32 + 32, step->stride * input->lanes,
                       pair_count(step, input->lanes)};
    for (int k = 0; k < step->kernel; k++, scratch += patches.row_step) {
        const float *row =
            cf_row(input, y * step->stride - step->pad + k) - step->pad * input->lanes;
        if (step->reads_bfloat) {
            patches.inputs = (const uint16_t *)row;
            break;
        }
        for (size_t i = 0; i <= count; i += 32) {
            __m512bh pairs =
                _mm512_cvtne2ps_pbh(_mm512_loadu_ps(row + i + 16), _mm512_loadu_ps(row + i));
            _mm512_store_si512(scratch + i, (__m512i)pairs);
        }
        scratch[count] = 0; /* an odd count's last pair ends here */
    }
    return patches;
}

/* Sixteen pixels have more addresses than there are registers, unless their step is a constant.
 * The repeated calls are compiled for the usual steps. */
KERNEL static void dense(const CfStep *step, const CfRows *input, int y, int width, float *out,
                         uint16_t *scratch) {
    Patches patches = round_inputs(step, input, y, scratch);
    if (vectors_in_tile(step) == WIDE)
        dense_tiles(step, patches, patches.pixel_step, WIDE, width, out);
    else if (patches.pixel_step == 6)
        dense_tiles(step, patches, 6, 1, width, out);
    else if (patches.pixel_step == 16)
        dense_tiles(step, patches, 16, 1, width, out);
    else if (patches.pixel_step == 64)
        dense_tiles(step, patches, 64, 1, width, out);
    else
        dense_tiles(step, patches, patches.pixel_step, 1, width, out);
}

/* Where one vector of channels goes, and what it passes through. */
typedef struct {
    __m512 bias, slope;
    float *row;
    size_t at, lanes;
    bool bfloat;
} Sink;

INLINED void put_next(Sink *sink, __m512 sum) {
    __m512 value = activate(sum, sink->slope);
    if (sink->bfloat)
        _mm256_storeu_si256((void *)((uint16_t *)sink->row + sink->at),
                            (__m256i)_mm512_cvtneps_pbh(value));
    else
        _mm512_storeu_ps(sink->row + sink->at, value);
    sink->at += sink->lanes;
}

typedef struct {
    __m512 top, middle, bottom;
} Column;

/* The empty statement keeps the compiler from loading the column again for each use. */
INLINED Column load_column(const float *top, const float *middle, const float *bottom, size_t at) {
    Column column = {_mm512_loadu_ps(top + at), _mm512_loadu_ps(middle + at),
                     _mm512_loadu_ps(bottom + at)};
    __asm__("" : "+v"(column.top), "+v"(column.middle), "+v"(column.bottom));
    return column;
}

INLINED __m512 add_column(__m512 sum, Column inputs, Column taps) {
    sum = _mm512_fmadd_ps(inputs.top, taps.top, sum);
    sum = _mm512_fmadd_ps(inputs.middle, taps.middle, sum);
    return _mm512_fmadd_ps(inputs.bottom, taps.bottom, sum);
}

/* Slides along the row, loading each column once: it ends one sum, and adds to or starts others. */
INLINED void depthwise_3x3(const float *const *rows, const float *weights, int stride, int width,
                           Sink sink) {
    __m512 bias = sink.bias;
    size_t lanes = sink.lanes;
    const float *top = rows[0], *middle = rows[1], *bottom = rows[2];
    Column taps[3];
    UNROLLED for (int k = 0; k < 3; k++) taps[k] =
        load_column(weights, weights + 3 * CF_LANES, weights + 6 * CF_LANES, k * CF_LANES);
    __m512 current = add_column(bias, load_column(top, middle, bottom, 0), taps[0]), next = bias;
    size_t at = lanes;
    if (stride == 1) {
        Column column = load_column(top, middle, bottom, at);
        current = add_column(current, column, taps[1]);
        next = add_column(bias, column, taps[0]);
        at += lanes;
    }
    for (int x = 0; x < width; x++, at += stride * lanes) {
        if (stride == 2)
            current = add_column(current, load_column(top, middle, bottom, at), taps[1]);
        Column column = load_column(top, middle, bottom, at + (stride - 1) * lanes);
        put_next(&sink, add_column(current, column, taps[2]));
        __m512 started = add_column(bias, column, taps[0]);
        current = stride == 1 ? add_column(next, column, taps[1]) : started;
        next = started;
    }
}

INLINED void depthwise_any(const CfStep *step, const float *const *rows, const float *weights,
                           int width, Sink sink) {
    size_t lanes = step->lanes;
    for (int x = 0; x < width; x++) {
        __m512 sum = sink.bias;
        for (int y = 0; y < step->kernel; y++)
            for (int k = 0; k < step->kernel; k++)
                sum = _mm512_fmadd_ps(_mm512_loadu_ps(rows[y] + (x * step->stride + k) * lanes),
                                      _mm512_load_ps(weights + (y * step->kernel + k) * CF_LANES),
                                      sum);
        put_next(&sink, sum);
    }
}

KERNEL static void depthwise(const CfStep *step, const CfRows *input, int y, int width,
                             float *out) {
    const float *rows[MAX_KERNEL_ROWS], *weights = step->packed;
    int kernel = step->kernel, lanes = step->lanes;
    for (int k = 0; k < kernel; k++)
        rows[k] = cf_row(input, y * step->stride - step->pad + k) - step->pad * lanes;
    for (int channel = 0; channel < lanes;
         channel += CF_LANES, weights += kernel * kernel * CF_LANES) {
        Sink sink = {_mm512_loadu_ps(step->bias + channel),
                     _mm512_loadu_ps(step->slope + channel),
                     out,
                     channel,
                     lanes,
                     step->writes_bfloat};
        if (kernel == 3 && step->stride == 1)
            depthwise_3x3(rows, weights, 1, width, sink);
        else if (kernel == 3 && step->stride == 2)
            depthwise_3x3(rows, weights, 2, width, sink);
        else
            depthwise_any(step, rows, weights, width, sink);
        for (int k = 0; k < kernel; k++)
            rows[k] += CF_LANES;
    }
}

/* out = a op b for each pixel; a step of 0 repeats one pixel. */
INLINED void combine(CfStepKind kind, const float *a, size_t a_step, const float *b, size_t b_step,
                     int pixels, int lanes, float *out, size_t out_step) {
    for (int x = 0; x < pixels; x++, a += a_step, b += b_step, out += out_step)
        for (int i = 0; i < lanes; i += CF_LANES) {
            __m512 u = _mm512_loadu_ps(a + i), v = _mm512_loadu_ps(b + i);
            _mm512_storeu_ps(out + i, kind == CF_STEP_ADD        ? _mm512_add_ps(u, v)
                                      : kind == CF_STEP_MULTIPLY ? _mm512_mul_ps(u, v)
                                                                 : _mm512_max_ps(u, v));
        }
}

KERNEL static void max_pool(const CfStep *step, const CfRows *input, int y, int width, float *out) {
    size_t lanes = step->lanes, across = step->stride * lanes;
    for (int row = 0; row < step->kernel; row++)
        for (int k = 0; k < step->kernel; k++) {
            const float *tap = cf_row(input, y * step->stride + row) + k * lanes;
            bool first = row == 0 && k == 0;
            combine(CF_STEP_MAX_POOL, first ? tap : out, first ? across : lanes, tap, across, width,
                    lanes, out, lanes);
        }
}

KERNEL static void average(const CfRows *input, float *out) {
    memset(out, 0, input->lanes * sizeof *out);
    for (int y = 0; y < input->height; y++)
        combine(CF_STEP_ADD, out, 0, cf_row(input, y), input->lanes, input->width, input->lanes,
                out, 0);
    for (int i = 0; i < input->lanes; i++)
        out[i] /= input->width * input->height;
}

static void sigmoid(const CfRows *input, const float *row, float *out) {
    memset(out, 0, (size_t)input->width * input->lanes * sizeof *out);
    for (size_t pixel = 0; pixel < (size_t)input->width * input->lanes; pixel += input->lanes)
        for (int i = 0; i < input->channels; i++)
            out[pixel + i] = 1 / (1 + expf(-row[pixel + i]));
}

KERNEL void cf_kernel_run(const CfStep *step, const CfRows *input, const CfRows *second, int y,
                          const CfRows *output, void *scratch) {
    float *out = cf_row(output, y);
    int width = output->width;
    size_t lanes = step->lanes;
    switch (step->kind) {
    case CF_STEP_DENSE:
        dense(step, input, y, width, out, scratch);
        break;
    case CF_STEP_DEPTHWISE:
        depthwise(step, input, y, width, out);
        break;
    case CF_STEP_MAX_POOL:
        max_pool(step, input, y, width, out);
        break;
    case CF_STEP_DOUBLE:
        for (int x = 0; x < width; x++)
            memcpy(out + x * lanes, cf_row(input, y / 2) + x / 2 * lanes, lanes * sizeof *out);
        break;
    case CF_STEP_AVERAGE:
        average(input, out);
        break;
    case CF_STEP_FLATTEN:
        memset(out, 0, lanes * sizeof *out);
        cf_rows_copy(input, false, out);
        break;
    case CF_STEP_SIGMOID:
        sigmoid(input, cf_row(input, y), out);
        break;
    default:
        combine(step->kind, cf_row(input, y), lanes, cf_row(second, MIN(y, second->height - 1)),
                second->width == 1 ? 0 : lanes, width, lanes, out, lanes);
    }
}

#else

bool cf_kernels_available(void) {
    return false;
}

void cf_kernel_pack(G_GNUC_UNUSED CfStep *step, G_GNUC_UNUSED CfStep *input) {
    g_assert_not_reached();
}

void cf_kernel_run(G_GNUC_UNUSED const CfStep *step, G_GNUC_UNUSED const CfRows *input,
                   G_GNUC_UNUSED const CfRows *second, G_GNUC_UNUSED int y,
                   G_GNUC_UNUSED const CfRows *output, G_GNUC_UNUSED void *scratch) {
    g_assert_not_reached();
}

#endif

void cf_rows_copy(const CfRows *rows, bool channels_last, float *out) {
    size_t pixel_step = channels_last ? rows->channels : 1;
    size_t channel_step = channels_last ? 1 : (size_t)rows->width * rows->height;
    for (int y = 0; y < rows->height; y++) {
        const float *pixel = cf_row(rows, y);
        for (int x = 0; x < rows->width; x++, pixel += rows->lanes, out += pixel_step)
            for (int i = 0; i < rows->channels; i++)
                out[i * channel_step] = pixel[i];
    }
}
