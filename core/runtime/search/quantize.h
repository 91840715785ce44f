/* Scalar quantisation of a vector, to 8 bits a value.
 *
 * The vector is scaled to unit length and cut into groups of 128 values. Each group is turned by
 * one fixed rotation, a Hadamard transform with pseudo-random signs. That keeps every dot product
 * and evens out the group's values, so that one step size suits them all. A value is then the 8-bit
 * number n, which can be read in two ways:
 *
 *     fine:    (n - 127.5) step / 16
 *     coarse:  (floor(n / 16) - 7.5) step,   from the upper four bits alone.
 *
 * A residual is a group less its decoded values. The code keeps the residuals' lengths, rounded up,
 * from which query.h bounds a score. Each group has its own step, so a weak part of a vector is
 * coded as closely as a strong one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { CF_GROUP = 128, CF_GROUP_BYTES = CF_GROUP / 2 };

/* A scale packs a group's step, as a float with 4 bits of exponent and 6 of fraction, above the
 * length of its coarse residual, in CF_RESIDUAL_UNIT steps and rounded up. */
typedef uint16_t CfScale;
enum { CF_RESIDUAL_MASK = 63, CF_STEP_SHIFT = 11, CF_STEP_BIAS = (127 - 18) << 23 };
#define CF_RESIDUAL_UNIT 0.09f /* 63 of them cover the worst case, sqrt(128) / 2 */

/* In both planes, byte i holds four bits of value i, below four bits of value 64 + i. */
typedef struct __attribute__((packed)) {
    uint8_t coarse[CF_GROUP_BYTES], fine[CF_GROUP_BYTES];
    CfScale scale;
} CfGroupCode;

typedef struct __attribute__((packed)) {
    uint64_t fingerprint; /* of the float32 values, to tell exact copies */
    float fine_residual;  /* no group's fine residual is longer than this many steps */
    CfGroupCode groups[];
} CfCode;

static inline size_t cf_group_count(size_t dimension) {
    return (dimension + CF_GROUP - 1) / CF_GROUP;
}

static inline size_t cf_code_bytes(size_t groups) {
    return sizeof(CfCode) + groups * sizeof(CfGroupCode);
}

static inline float cf_scale_step(CfScale scale) {
    uint32_t bits = ((uint32_t)(scale & ~CF_RESIDUAL_MASK) << CF_STEP_SHIFT) + CF_STEP_BIAS;
    float step;
    memcpy(&step, &bits, sizeof step);
    return step;
}

/* Writes 2n - 255 for each value, which is its fine reading in units of step / 32. */
static inline __attribute__((always_inline)) void cf_group_decode(const CfGroupCode *code,
                                                                  int16_t doubled[CF_GROUP]) {
    for (size_t i = 0; i < CF_GROUP_BYTES; i++) {
        uint8_t first = code->coarse[i] << 4 | (code->fine[i] & 0x0F);
        uint8_t second = (code->coarse[i] & 0xF0) | code->fine[i] >> 4;
        doubled[i] = 2 * first - 255;
        doubled[CF_GROUP_BYTES + i] = 2 * second - 255;
    }
}

/* In double precision and in one fixed order, so that it is the same on every machine. */
double cf_exact_dot(const float *a, const float *b, size_t dimension);

/* `a_squared` is cf_exact_dot(a, a). Gives 0 if either vector is all zero. */
float cf_exact_cosine(const float *a, double a_squared, const float *b, size_t dimension);

/* 1 / length, or 0 if the values are all zero or one is not finite. */
double cf_inverse_length(const float *values, size_t dimension);

/* Writes one group of `values` times `factor`, padded with zeros and rotated, and returns its
 * largest magnitude. */
float cf_rotate_group(const float *values, size_t dimension, size_t group, double factor,
                      float rotated[CF_GROUP]);

/* Fills in all but the fingerprint. Fails where cf_inverse_length() is 0. */
bool cf_quantize(const float *values, size_t dimension, CfCode *code);
