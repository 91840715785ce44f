/* With VNNI, one instruction adds four products of bytes to each of 16 rows' 32-bit sums. */
#include "core/runtime/search/scanner_inline.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni,fma")))

typedef struct {
    __m512i lower, upper;
} Numbers;

ALWAYS_INLINE AVX512 Numbers load_nibbles(const void *line) {
    __m512i bytes = _mm512_load_si512(line), nibble = _mm512_set1_epi8(0x0F);
    __asm__("" : "+v"(bytes)); /* or GCC loads it twice, and loads are what a pass is short of */
    return (Numbers){bytes & nibble, _mm512_srli_epi16(bytes, 4) & nibble};
}

/* The chunk goes by value, so that the compiler knows whether it is joined. */
ALWAYS_INLINE AVX512 Numbers load_line(CfChunk chunk, size_t tile, size_t line) {
    if (chunk.joined)
        return (Numbers){_mm512_load_si512(chunk.joined[tile].lines[line][0]),
                         _mm512_load_si512(chunk.joined[tile].lines[line][1])};
    const void *bytes = chunk.table->tiles[chunk.first * chunk.table->groups + tile].lines[line];
    prefetch_ahead(bytes, bytes_ahead(&chunk));
    return load_nibbles(bytes);
}

ALWAYS_INLINE AVX512 __m512i add_products(__m512i sums, __m512i numbers, const CfQueryGroup *group,
                                          size_t line, size_t half) {
    return _mm512_dpbusd_epi32(sums, numbers,
                               _mm512_set1_epi32(lane_digits(group->digits, line, half)));
}

/* `count` is a constant wherever this is inlined, so the arrays are registers. The instruction's
 * latency is hidden by summing the halves apart, or by having many queries. */
ALWAYS_INLINE AVX512 void tile_dots(CfChunk chunk, size_t tile, const CfQueryGroup *const *groups,
                                    size_t count, __m512i *dots) {
    __m512i others[CF_PASS_QUERIES];
    __m512i *second = count < CF_PASS_QUERIES ? others : dots;
    for (size_t q = 0; q < count; q++) {
        others[q] = _mm512_setzero_si512();
        dots[q] = _mm512_set1_epi32(groups[q]->offset * (chunk.joined ? 17 : 1)); /* 127.5 / 7.5 */
    }
#pragma GCC unroll 4 /* unrolled whole, it reads memory a tenth more slowly */
    for (size_t line = 0; line < CF_LINES; line++) {
        Numbers numbers = load_line(chunk, tile, line);
        for (size_t q = 0; q < count; q++)
            dots[q] = add_products(dots[q], numbers.lower, groups[q], line, 0);
        for (size_t q = 0; q < count; q++)
            second[q] = add_products(second[q], numbers.upper, groups[q], line, 1);
    }
    for (size_t q = 0; q < count; q++)
        dots[q] = _mm512_add_epi32(dots[q], others[q]);
}

ALWAYS_INLINE AVX512 void add_tile(CfChunk chunk, size_t tile, const CfQueryGroup *const *groups,
                                   size_t count, __m512 *uppers) {
    __m512i dots[CF_PASS_QUERIES], mask = _mm512_set1_epi32(CF_RESIDUAL_MASK);
    tile_dots(chunk, tile, groups, count, dots);
    const void *packed = &chunk.table->scales[chunk.first * chunk.table->groups + tile];
    __m512i scales = _mm512_cvtepu16_epi32(_mm256_load_si256(packed));
    __m512 residuals = _mm512_cvtepi32_ps(
        (scales | _mm512_set1_epi32(chunk.joined ? CF_RESIDUAL_MASK : 0)) & mask);
    __m512 steps = _mm512_castsi512_ps(_mm512_add_epi32(
        _mm512_slli_epi32(scales & ~mask, CF_STEP_SHIFT), _mm512_set1_epi32(CF_STEP_BIAS)));
    steps *= chunk.joined ? 1.f / 16 : 1.f;
    for (size_t q = 0; q < count; q++) {
        __m512 sums = _mm512_fmadd_ps(residuals, _mm512_set1_ps(groups[q]->reach),
                                      _mm512_cvtepi32_ps(dots[q]));
        uppers[q] = _mm512_fmadd_ps(sums, steps * groups[q]->unit, uppers[q]);
    }
}

ALWAYS_INLINE AVX512 __mmask16 reaching(__m512 uppers, float cutoff) {
    return _mm512_cmp_ps_mask(uppers, _mm512_set1_ps(cutoff), _CMP_GE_OQ);
}

ALWAYS_INLINE AVX512 void keep(const float *uppers, const uint32_t *rows, float cutoff,
                               CfSurvivors *to) {
    __m512 all = _mm512_loadu_ps(uppers);
    __m512i their_rows = _mm512_loadu_si512(rows);
    __mmask16 reached = reaching(all, cutoff);
    _mm512_storeu_ps(to->uppers + to->count, _mm512_maskz_compress_ps(reached, all));
    _mm512_storeu_si512(to->rows + to->count, _mm512_maskz_compress_epi32(reached, their_rows));
    to->count += __builtin_popcount(reached);
}

/* So few rows reach a fine bound that a branch pays. */
ALWAYS_INLINE AVX512 void keep_block(CfChunk chunk, size_t block, __m512 uppers, CfPass *pass) {
    if (chunk.joined && !reaching(uppers, pass->cutoff))
        return;
    float values[CF_BLOCK];
    _mm512_storeu_ps(values, uppers);
    keep_block_with(keep, values, chunk.first + block, pass);
}

ALWAYS_INLINE AVX512 void pass_together(CfChunk chunk, CfPass *passes, size_t count) {
    for (size_t block = 0; block < chunk.blocks; block++) {
        __m512 uppers[CF_PASS_QUERIES];
        const CfQueryGroup *groups[CF_PASS_QUERIES];
        for (size_t q = 0; q < count; q++)
            uppers[q] = _mm512_set1_ps(passes[q].query->margin);
        for (size_t g = 0; g < chunk.table->groups; g++) {
            if (cf_group_set_has(chunk.skipped, g))
                continue;
            for (size_t q = 0; q < count; q++)
                groups[q] = &passes[q].query->groups[g];
            add_tile(chunk, block * chunk.table->groups + g, groups, count, uppers);
        }
        for (size_t q = 0; q < count; q++)
            keep_block(chunk, block, uppers[q], &passes[q]);
    }
}

ALWAYS_INLINE AVX512 void pass_chunk(CfChunk chunk, CfPass *passes, size_t count) {
    if (count == CF_PASS_QUERIES)
        pass_together(chunk, passes, CF_PASS_QUERIES);
    if (count & 4)
        pass_together(chunk, passes, 4);
    if (count & 2)
        pass_together(chunk, passes + (count & 4), 2);
    if (count & 1)
        pass_together(chunk, passes + count - 1, 1);
}

static AVX512 void coarse_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    CfChunk coarse = *chunk;
    coarse.joined = NULL;
    pass_chunk(coarse, passes, count);
}

static AVX512 void byte_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    if (chunk->joined)
        pass_chunk(*chunk, passes, count);
}

/* Four perfect shuffles transpose 16 x 16 lanes. */
ALWAYS_INLINE AVX512 void shuffle_lanes(__m512i lines[CF_LINES]) {
    __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8)), mixed[CF_LINES];
    for (size_t i = 0; i < CF_LINES / 2; i++) {
        mixed[2 * i] = _mm512_permutex2var_epi32(lines[i], low, lines[CF_LINES / 2 + i]);
        mixed[2 * i + 1] = _mm512_permutex2var_epi32(lines[i], high, lines[CF_LINES / 2 + i]);
    }
    for (size_t i = 0; i < CF_LINES; i++)
        lines[i] = mixed[i];
}

ALWAYS_INLINE AVX512 void join_tile(const CfTable *table, size_t row, size_t group,
                                    CfByteTile *joined) {
    __m512i fine[CF_LINES], nibble = _mm512_set1_epi8(0x0F);
    for (size_t i = 0; i < CF_BLOCK; i++)
        fine[i] = _mm512_load_si512(cf_table_fine(table, row + i, group));
    for (int round = 0; round < 4; round++)
        shuffle_lanes(fine);
    for (size_t line = 0; line < CF_LINES; line++) {
        __m512i coarse = _mm512_load_si512(cf_table_lane(table, row, group, line));
        _mm512_store_si512(joined->lines[line][0],
                           (_mm512_slli_epi16(coarse, 4) & ~nibble) | (fine[line] & nibble));
        _mm512_store_si512(joined->lines[line][1],
                           (coarse & ~nibble) | (_mm512_srli_epi16(fine[line], 4) & nibble));
    }
}

static AVX512 void join(const CfChunk *chunk) {
    join_with(join_tile, chunk);
}

ALWAYS_INLINE AVX512 int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    Numbers nibbles = load_nibbles(bytes);
    __m512i dots = _mm512_dpbusd_epi32(_mm512_setzero_si512(), nibbles.lower,
                                       _mm512_load_si512(group->digits));
    return _mm512_reduce_add_epi32(_mm512_dpbusd_epi32(
        dots, nibbles.upper, _mm512_load_si512(group->digits + CF_GROUP_BYTES)));
}

static AVX512 void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

static AVX512 void prune(CfSurvivors *survivors, float cutoff) {
    prune_with(keep, survivors, cutoff);
}

static AVX512 CfBounds tight_bounds(const CfTable *table, const CfQuery *query, size_t row) {
    return tight_bounds_of(table, query, row);
}

static bool available(void) {
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
}

const CfScanner cf_scanner_avx512 = {.name = "avx512",
                                     .available = available,
                                     .coarse_pass = coarse_pass,
                                     .refine = refine,
                                     .prune = prune,
                                     .tight_bounds = tight_bounds,
                                     .join = join,
                                     .byte_pass = byte_pass,
                                     .least_queries_to_join = 12};
#endif
