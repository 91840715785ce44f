/* AVX2 has no dot product of bytes. vpmaddubsw multiplies unsigned by signed bytes and adds them in
 * pairs, to 16 bits. Widening those sums to 32 bits takes the same two multipliers, so both passes
 * add up as many products as they can first. */
#include "core/runtime/search/scanner_inline.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))

/* A run is the lines that are summed in 16 bits. In the coarse plane a pair of products is at most
 * 2 * 15 * 127, so the eight pairs of four lines fit. */
enum { RUN_LINES = CF_LINES / CF_RUNS, HALF_BLOCK = CF_BLOCK / 2 };

ALWAYS_INLINE AVX2 __m256i load(const void *bytes) {
    return _mm256_load_si256(bytes);
}

ALWAYS_INLINE AVX2 __m256i products(__m256i bytes, __m256i lower_digits, __m256i upper_digits) {
    __m256i nibble = _mm256_set1_epi8(0x0F);
    return _mm256_add_epi16(
        _mm256_maddubs_epi16(bytes & nibble, lower_digits),
        _mm256_maddubs_epi16(_mm256_srli_epi16(bytes, 4) & nibble, upper_digits));
}

ALWAYS_INLINE AVX2 __m256i widen(__m256i sums) {
    return _mm256_madd_epi16(sums, _mm256_set1_epi16(1));
}

ALWAYS_INLINE AVX2 void add_lines(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                                  size_t first, __m256i dots[2]) {
    __m256i sums[2] = {0};
    for (size_t line = first; line < first + RUN_LINES; line++) {
        __m256i lower = _mm256_set1_epi32(lane_digits(group->digits, line, 0));
        __m256i upper = _mm256_set1_epi32(lane_digits(group->digits, line, 1));
        prefetch_ahead(tile->lines[line], ahead);
        for (size_t half = 0; half < 2; half++)
            sums[half] = _mm256_add_epi16(
                sums[half], products(load(tile->lines[line][half * HALF_BLOCK]), lower, upper));
    }
    for (size_t half = 0; half < 2; half++)
        dots[half] = _mm256_add_epi32(dots[half], widen(sums[half]));
}

ALWAYS_INLINE AVX2 void tile_dots(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                                  int32_t dots[CF_BLOCK]) {
    __m256i sums[2] = {0};
#pragma GCC unroll 1
    for (size_t line = 0; line < CF_LINES; line += RUN_LINES)
        add_lines(tile, ahead, group, line, sums);
    _mm256_storeu_si256((void *)dots, sums[0]);
    _mm256_storeu_si256((void *)(dots + HALF_BLOCK), sums[1]);
}

ALWAYS_INLINE AVX2 int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    __m256i sums = {0};
    for (size_t i = 0; i < CF_GROUP_BYTES; i += sizeof sums)
        sums = _mm256_add_epi16(sums, products(load(bytes + i), load(group->digits + i),
                                               load(group->digits + CF_GROUP_BYTES + i)));
    sums = widen(sums);
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(two) + _mm_extract_epi32(two, 1);
}

/* For each choice among four lanes, the chosen ones' numbers. */
static const _Alignas(16) int32_t CHOSEN_LANES[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

ALWAYS_INLINE AVX2 void keep(const float *uppers, const uint32_t *rows, float cutoff,
                             CfSurvivors *to) {
    for (size_t i = 0; i < CF_BLOCK; i += 4) {
        __m128 four = _mm_loadu_ps(uppers + i), their_rows = _mm_loadu_ps((const void *)(rows + i));
        int reached = _mm_movemask_ps(_mm_cmpge_ps(four, _mm_set1_ps(cutoff)));
        __m128i lanes = _mm_load_si128((const void *)CHOSEN_LANES[reached]);
        _mm_storeu_ps(to->uppers + to->count, _mm_permutevar_ps(four, lanes));
        _mm_storeu_ps((void *)(to->rows + to->count), _mm_permutevar_ps(their_rows, lanes));
        to->count += __builtin_popcount(reached);
    }
}

static AVX2 void coarse_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    coarse_pass_with(tile_dots, keep, chunk, passes, count);
}

static AVX2 void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

static AVX2 void prune(CfSurvivors *survivors, float cutoff) {
    prune_with(keep, survivors, cutoff);
}

static AVX2 CfBounds tight_bounds(const CfTable *table, const CfQuery *query, size_t row) {
    return tight_bounds_of(table, query, row);
}

/* Four lines of eight rows' fine codes, by a transpose of 4 x 4 lanes in each half of a vector. */
ALWAYS_INLINE AVX2 void load_fine_lines(const uint8_t *first_row, size_t stride, __m256i lines[4]) {
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128i((const void *)(first_row + (i + 4) * stride),
                                      (const void *)(first_row + i * stride));
    __m256i low[2] = {_mm256_unpacklo_epi32(rows[0], rows[1]),
                      _mm256_unpacklo_epi32(rows[2], rows[3])};
    __m256i high[2] = {_mm256_unpackhi_epi32(rows[0], rows[1]),
                       _mm256_unpackhi_epi32(rows[2], rows[3])};
    lines[0] = _mm256_unpacklo_epi64(low[0], low[1]);
    lines[1] = _mm256_unpackhi_epi64(low[0], low[1]);
    lines[2] = _mm256_unpacklo_epi64(high[0], high[1]);
    lines[3] = _mm256_unpackhi_epi64(high[0], high[1]);
}

ALWAYS_INLINE AVX2 void join_tile(const CfTable *table, size_t row, size_t group,
                                  CfByteTile *joined) {
    const CfTile *tile = &table->tiles[cf_table_tile(table, row, group)];
    const uint8_t *fine = cf_table_fine(table, row, group);
    size_t stride = table->groups * CF_GROUP_BYTES;
    __m256i nibble = _mm256_set1_epi8(0x0F), lows[4];
    for (size_t lane = 0; lane < CF_BLOCK; lane += HALF_BLOCK)
        for (size_t first = 0; first < CF_LINES; first += 4) {
            load_fine_lines(fine + lane * stride + first * CF_LANE_BYTES, stride, lows);
            for (size_t i = 0; i < 4; i++) {
                __m256i highs = load(tile->lines[first + i][lane]);
                _mm256_store_si256((void *)joined->lines[first + i][0][lane],
                                   _mm256_slli_epi16(highs & nibble, 4) | (lows[i] & nibble));
                _mm256_store_si256((void *)joined->lines[first + i][1][lane],
                                   (highs & ~nibble) | (_mm256_srli_epi16(lows[i], 4) & nibble));
            }
        }
}

static AVX2 void join(const CfChunk *chunk) {
    join_with(join_tile, chunk);
}

enum { TOGETHER = 4 }; /* queries, whose sums for a block fill half of the registers */

/* `count` is a constant wherever these are inlined, so the arrays are registers. */
ALWAYS_INLINE AVX2 void add_run(const CfByteTile *tile, size_t run,
                                const CfShortDigits *const *queries, size_t count,
                                __m256i dots[][2]) {
    __m256i sums[TOGETHER][2];
    for (size_t q = 0; q < count; q++) {
        int32_t starts;
        memcpy(&starts, queries[q]->starts[run], sizeof starts);
        sums[q][0] = sums[q][1] = _mm256_set1_epi32(starts);
    }
#pragma GCC unroll 8
    for (size_t step = 0; step < 2 * RUN_LINES; step++) {
        size_t line = run * RUN_LINES + step / 2;
        __m256i numbers[2] = {load(tile->lines[line][step % 2][0]),
                              load(tile->lines[line][step % 2][HALF_BLOCK])};
        for (size_t q = 0; q < count; q++) {
            __m256i digits = _mm256_set1_epi32(lane_digits(queries[q]->digits, line, step % 2));
            for (size_t i = 0; i < 2; i++) {
                sums[q][i] = _mm256_add_epi16(sums[q][i], _mm256_maddubs_epi16(numbers[i], digits));
                __asm__ volatile("" : "+x"(sums[q][i])); /* or GCC reorders the sums, and spills */
            }
        }
    }
    for (size_t q = 0; q < count; q++)
        for (size_t i = 0; i < 2; i++)
            dots[q][i] = _mm256_add_epi32(dots[q][i], widen(sums[q][i]));
}

ALWAYS_INLINE AVX2 __m256 load_steps(const CfScale *scales) {
    __m256i wide = _mm256_cvtepu16_epi32(_mm_load_si128((const void *)scales));
    return _mm256_castsi256_ps(_mm256_add_epi32(
        _mm256_slli_epi32(wide & _mm256_set1_epi32(~CF_RESIDUAL_MASK), CF_STEP_SHIFT),
        _mm256_set1_epi32(CF_STEP_BIAS)));
}

ALWAYS_INLINE AVX2 void add_tile(const CfByteTile *tile, const CfTileScales *scales,
                                 const CfShortDigits *const *queries, size_t count,
                                 __m256 uppers[][2]) {
    __m256i dots[TOGETHER][2];
    for (size_t q = 0; q < count; q++)
        dots[q][0] = dots[q][1] = _mm256_set1_epi32(queries[q]->offset);
#pragma GCC unroll 4
    for (size_t run = 0; run < CF_RUNS; run++)
        add_run(tile, run, queries, count, dots);
    for (size_t i = 0; i < 2; i++) {
        __m256 steps = load_steps(scales->rows + i * HALF_BLOCK);
        for (size_t q = 0; q < count; q++)
            uppers[q][i] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(dots[q][i]), steps * queries[q]->unit,
                                           uppers[q][i]);
    }
}

/* So few rows reach a fine bound that a branch pays. */
ALWAYS_INLINE AVX2 void keep_block(const __m256 uppers[2], size_t block, CfPass *pass) {
    __m256 highest = _mm256_max_ps(uppers[0], uppers[1]);
    if (!_mm256_movemask_ps(_mm256_cmp_ps(highest, _mm256_set1_ps(pass->cutoff), _CMP_GE_OQ)))
        return;
    float values[CF_BLOCK];
    _mm256_storeu_ps(values, uppers[0]);
    _mm256_storeu_ps(values + HALF_BLOCK, uppers[1]);
    keep_block_with(keep, values, block, pass);
}

ALWAYS_INLINE AVX2 void pass_block(const CfChunk *chunk, size_t block, CfPass *passes, size_t count,
                                   bool prefetches) {
    size_t groups = chunk->table->groups;
    const CfTileScales *scales = &chunk->table->scales[(chunk->first + block) * groups];
    __m256 uppers[TOGETHER][2];
    for (size_t q = 0; q < count; q++)
        uppers[q][0] = uppers[q][1] = _mm256_set1_ps(passes[q].query->short_margin);
    for (size_t g = 0; g < groups; g++) {
        if (cf_group_set_has(chunk->skipped, g))
            continue;
        if (prefetches)
            prefetch_next_chunk(chunk, block, g);
        const CfShortDigits *queries[TOGETHER];
        for (size_t q = 0; q < count; q++)
            queries[q] = &passes[q].query->groups[g].shorter;
        add_tile(&chunk->joined[block * groups + g], &scales[g], queries, count, uppers);
    }
    for (size_t q = 0; q < count; q++)
        keep_block(uppers[q], chunk->first + block, &passes[q]);
}

static AVX2 void byte_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    for (size_t block = 0; block < chunk->blocks; block++) {
        size_t done = 0;
        for (; done + TOGETHER <= count; done += TOGETHER)
            pass_block(chunk, block, passes + done, TOGETHER, done == 0);
        for (; done < count; done++)
            pass_block(chunk, block, passes + done, 1, done == 0);
    }
}

static bool available(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const CfScanner cf_scanner_avx2 = {.name = "avx2",
                                   .available = available,
                                   .coarse_pass = coarse_pass,
                                   .refine = refine,
                                   .prune = prune,
                                   .tight_bounds = tight_bounds,
                                   .join = join,
                                   .byte_pass = byte_pass,
                                   .least_queries_to_join = 4,
                                   .prepare_bytes = cf_query_shorten};
#endif
