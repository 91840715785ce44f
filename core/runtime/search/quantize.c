#include "core/runtime/search/quantize.h"

#include "core/runtime/base/simd.h"

#include <math.h>

CF_SIMD_CLONES
double cf_exact_dot(const float *a, const float *b, size_t dimension) {
    enum { LANES = 16 };
    double sums[LANES] = {0}, total = 0;
    size_t i = 0;
    for (; i + LANES <= dimension; i += LANES)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < dimension; i++)
        total += (double)a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}

float cf_exact_cosine(const float *a, double a_squared, const float *b, size_t dimension) {
    double lengths = sqrt(a_squared * cf_exact_dot(b, b, dimension));
    return lengths > 0 ? (float)(cf_exact_dot(a, b, dimension) / lengths) : 0;
}

double cf_inverse_length(const float *values, size_t dimension) {
    double squared = cf_exact_dot(values, values, dimension);
    return squared > 0 && isfinite(squared) ? 1 / sqrt(squared) : 0;
}

static inline void hadamard_pass(const float *restrict from, float *restrict to) {
    for (size_t i = 0; i < CF_GROUP / 2; i++) {
        to[i] = from[2 * i] + from[2 * i + 1];
        to[CF_GROUP / 2 + i] = from[2 * i] - from[2 * i + 1];
    }
}

/* Irregular signs keep the transform from gathering a regular vector into a few values. */
static inline double sign_at(uint32_t position) {
    return 1 - 2 * (int)(((position + 1) * (position + 7) * 0x9E3779B1U) >> 31);
}

CF_SIMD_CLONES
float cf_rotate_group(const float *values, size_t dimension, size_t group, double factor,
                      float rotated[CF_GROUP]) {
    const float *first = values + group * CF_GROUP;
    size_t left = dimension - group * CF_GROUP;
    uint32_t count = left < CF_GROUP ? left : CF_GROUP;
    float other[CF_GROUP] = {0}, peak = 0;
    factor /= sqrt(CF_GROUP);
    for (uint32_t i = 0; i < count; i++)
        other[i] = (float)(first[i] * factor * sign_at(i));
    hadamard_pass(other, rotated);
    for (size_t size = 2; size < CF_GROUP; size *= 4) {
        hadamard_pass(rotated, other);
        hadamard_pass(other, rotated);
    }
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < CF_GROUP; i++)
        peak = fabsf(rotated[i]) > peak ? fabsf(rotated[i]) : peak;
    return peak;
}

/* The scale with the least step above `step`, and no residual yet. */
static CfScale scale_above(float step) {
    int32_t bits;
    memcpy(&bits, &step, sizeof bits);
    if (bits < CF_STEP_BIAS)
        return 0;
    return (((bits - CF_STEP_BIAS) >> CF_STEP_SHIFT) | CF_RESIDUAL_MASK) + 1;
}

/* Returns the length of the fine residual, in steps. */
static float quantize_group(const float rotated[CF_GROUP], float peak, CfGroupCode *code) {
    CfScale scale = scale_above(peak / 8);
    float per_step = 16 / cf_scale_step(scale), coarse = 0, fine = 0;
    uint8_t numbers[CF_GROUP];
#pragma omp simd reduction(+ : coarse, fine)
    for (size_t i = 0; i < CF_GROUP; i++) {
        float place = rotated[i] * per_step + 128;
        int number = (int)place < 255 ? (int)place : 255;
        float coarse_error = place - (float)((number & 0xF0) + 8);
        float fine_error = place - (float)number - 0.5f;
        coarse += coarse_error * coarse_error;
        fine += fine_error * fine_error;
        numbers[i] = number;
    }
    for (size_t i = 0; i < CF_GROUP_BYTES; i++) {
        code->coarse[i] = numbers[i] >> 4 | (numbers[CF_GROUP_BYTES + i] & 0xF0);
        code->fine[i] = (numbers[i] & 0x0F) | numbers[CF_GROUP_BYTES + i] << 4;
    }
    code->scale = scale | (int)ceilf(sqrtf(coarse) / 16 / CF_RESIDUAL_UNIT);
    return sqrtf(fine) / 16;
}

bool cf_quantize(const float *values, size_t dimension, CfCode *code) {
    double factor = cf_inverse_length(values, dimension);
    if (factor == 0)
        return false;
    float longest = 0;
    for (size_t group = 0; group < cf_group_count(dimension); group++) {
        float rotated[CF_GROUP];
        float peak = cf_rotate_group(values, dimension, group, factor, rotated);
        longest = fmaxf(longest, quantize_group(rotated, peak, &code->groups[group]));
    }
    code->fine_residual = longest;
    return true;
}
