#include "core/search/kernel_parts.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni,fma")))

typedef struct {
    __m512i lower, upper;
} Nibbles;

KERNEL_PART AVX512 Nibbles load_nibbles(const void *line) {
    __m512i bytes = _mm512_load_si512(line), nibble = _mm512_set1_epi8(0x0F);
    return (Nibbles){bytes & nibble, _mm512_srli_epi16(bytes, 4) & nibble};
}

/* `count` is a constant wherever this is inlined, so the arrays are registers. The instruction's
 * latency is hidden by summing the halves apart, or by having many queries. */
KERNEL_PART AVX512 void tile_dots(const CfTile *tile, const CfQueryGroup *const *groups,
                                  size_t count, __m512i *dots) {
    __m512i others[CF_SWEEP_QUERIES];
    __m512i *second = count < CF_SWEEP_QUERIES ? others : dots;
    for (size_t q = 0; q < count; q++) {
        others[q] = _mm512_setzero_si512();
        dots[q] = _mm512_set1_epi32(groups[q]->offset);
    }
#pragma GCC unroll 16
    for (size_t line = 0; line < CF_LINES; line++) {
        Nibbles nibbles = load_nibbles(tile->lines[line]);
        prefetch_ahead(tile->lines[line]);
        for (size_t q = 0; q < count; q++)
            dots[q] = _mm512_dpbusd_epi32(dots[q], nibbles.lower,
                                          _mm512_set1_epi32(lane_digits(groups[q], line, 0)));
        for (size_t q = 0; q < count; q++)
            second[q] = _mm512_dpbusd_epi32(second[q], nibbles.upper,
                                            _mm512_set1_epi32(lane_digits(groups[q], line, 1)));
    }
    for (size_t q = 0; q < count; q++)
        dots[q] = _mm512_add_epi32(dots[q], others[q]);
}

KERNEL_PART AVX512 void add_tile(const CfTable *table, size_t tile,
                                 const CfQueryGroup *const *groups, size_t count, __m512 *uppers) {
    __m512i dots[CF_SWEEP_QUERIES];
    tile_dots(&table->tiles[tile], groups, count, dots);
    __m512i scales = _mm512_cvtepu16_epi32(_mm256_load_si256((const void *)&table->scales[tile]));
    __m512i mask = _mm512_set1_epi32(CF_RESIDUAL_MASK);
    __m512 residuals = _mm512_cvtepi32_ps(scales & mask);
    __m512 steps = _mm512_castsi512_ps(_mm512_add_epi32(
        _mm512_slli_epi32(scales & ~mask, CF_STEP_SHIFT), _mm512_set1_epi32(CF_STEP_BIAS)));
    for (size_t q = 0; q < count; q++) {
        __m512 sums = _mm512_fmadd_ps(residuals, _mm512_set1_ps(groups[q]->reach),
                                      _mm512_cvtepi32_ps(dots[q]));
        uppers[q] = _mm512_fmadd_ps(sums, steps * groups[q]->unit, uppers[q]);
    }
}

KERNEL_PART AVX512 void sweep_together(const CfTable *table, size_t first, size_t blocks,
                                       CfSweep *sweeps, size_t count) {
    for (size_t block = 0; block < blocks; block++) {
        __m512 uppers[CF_SWEEP_QUERIES];
        const CfQueryGroup *groups[CF_SWEEP_QUERIES];
        for (size_t q = 0; q < count; q++)
            uppers[q] = _mm512_set1_ps(sweeps[q].query->slack);
        for (size_t g = 0; g < table->groups; g++) {
            for (size_t q = 0; q < count; q++)
                groups[q] = &sweeps[q].query->groups[g];
            add_tile(table, (first + block) * table->groups + g, groups, count, uppers);
        }
        for (size_t q = 0; q < count; q++) {
            _mm512_store_ps(sweeps[q].uppers + block * CF_BLOCK, uppers[q]);
            sweeps[q].reached[block] =
                _mm512_cmp_ps_mask(uppers[q], _mm512_set1_ps(sweeps[q].floor), _CMP_GE_OQ);
        }
    }
}

static AVX512 void sweep(const CfTable *table, size_t first, size_t blocks, CfSweep *sweeps,
                         size_t count) {
    if (count == CF_SWEEP_QUERIES)
        sweep_together(table, first, blocks, sweeps, CF_SWEEP_QUERIES);
    if (count & 4)
        sweep_together(table, first, blocks, sweeps, 4);
    if (count & 2)
        sweep_together(table, first, blocks, sweeps + (count & 4), 2);
    if (count & 1)
        sweep_together(table, first, blocks, sweeps + count - 1, 1);
}

KERNEL_PART AVX512 int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    Nibbles nibbles = load_nibbles(bytes);
    __m512i dots = _mm512_dpbusd_epi32(_mm512_setzero_si512(), nibbles.lower,
                                       _mm512_load_si512(group->digits));
    return _mm512_reduce_add_epi32(_mm512_dpbusd_epi32(
        dots, nibbles.upper, _mm512_load_si512(group->digits + CF_GROUP_BYTES)));
}

static AVX512 size_t refine(const CfTable *table, CfSurvivor *survivors, size_t count) {
    return refine_with(fine_dot, table, survivors, count);
}

static AVX512 CfBounds measure(const CfTable *table, const CfQuery *query, size_t row) {
    return measure_row(table, query, row);
}

static bool available(void) {
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
}

const CfKernel cf_kernel_avx512 = {"avx512", available, sweep, refine, measure};
#endif
