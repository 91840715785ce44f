#include "core/runtime/search/kernel_parts.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))

/* A pair of products is at most 2 * 15 * 127, so eight pairs fit in 16 bits: four lines' worth. */
enum { LINES_PER_SUM = 4, HALF_BLOCK = CF_BLOCK / 2 };

KERNEL_PART AVX2 __m256i load(const void *bytes) {
    return _mm256_load_si256(bytes);
}

KERNEL_PART AVX2 __m256i products(__m256i bytes, __m256i lower_digits, __m256i upper_digits) {
    __m256i nibble = _mm256_set1_epi8(0x0F);
    return _mm256_add_epi16(
        _mm256_maddubs_epi16(bytes & nibble, lower_digits),
        _mm256_maddubs_epi16(_mm256_srli_epi16(bytes, 4) & nibble, upper_digits));
}

KERNEL_PART AVX2 __m256i widen(__m256i sums) {
    return _mm256_madd_epi16(sums, _mm256_set1_epi16(1));
}

KERNEL_PART AVX2 void add_lines(const CfTile *tile, const CfQueryGroup *group, size_t first,
                                __m256i dots[2]) {
    __m256i sums[2] = {0};
    for (size_t line = first; line < first + LINES_PER_SUM; line++) {
        __m256i lower = _mm256_set1_epi32(lane_digits(group, line, 0));
        __m256i upper = _mm256_set1_epi32(lane_digits(group, line, 1));
        prefetch_ahead(tile->lines[line]);
        for (size_t half = 0; half < 2; half++)
            sums[half] = _mm256_add_epi16(
                sums[half], products(load(tile->lines[line][half * HALF_BLOCK]), lower, upper));
    }
    for (size_t half = 0; half < 2; half++)
        dots[half] = _mm256_add_epi32(dots[half], widen(sums[half]));
}

KERNEL_PART AVX2 void tile_dots(const CfTile *tile, const CfQueryGroup *group,
                                int32_t dots[CF_BLOCK]) {
    __m256i sums[2] = {0};
#pragma GCC unroll 1
    for (size_t line = 0; line < CF_LINES; line += LINES_PER_SUM)
        add_lines(tile, group, line, sums);
    _mm256_storeu_si256((void *)dots, sums[0]);
    _mm256_storeu_si256((void *)(dots + HALF_BLOCK), sums[1]);
}

KERNEL_PART AVX2 int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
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

KERNEL_PART AVX2 void keep(const float *uppers, const uint32_t *rows, float floor,
                           CfSurvivors *to) {
    for (size_t i = 0; i < CF_BLOCK; i += 4) {
        __m128 four = _mm_loadu_ps(uppers + i), their_rows = _mm_loadu_ps((const void *)(rows + i));
        int reached = _mm_movemask_ps(_mm_cmpge_ps(four, _mm_set1_ps(floor)));
        __m128i lanes = _mm_load_si128((const void *)CHOSEN_LANES[reached]);
        _mm_storeu_ps(to->uppers + to->count, _mm_permutevar_ps(four, lanes));
        _mm_storeu_ps((void *)(to->rows + to->count), _mm_permutevar_ps(their_rows, lanes));
        to->count += __builtin_popcount(reached);
    }
}

static AVX2 void sweep(const CfTable *table, size_t first, size_t blocks, CfSweep *sweeps,
                       size_t count) {
    sweep_with(tile_dots, keep, table, first, blocks, sweeps, count);
}

static AVX2 void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

static AVX2 void sift(CfSurvivors *survivors, float floor) {
    sift_with(keep, survivors, floor);
}

static AVX2 CfBounds measure(const CfTable *table, const CfQuery *query, size_t row) {
    return measure_row(table, query, row);
}

static bool available(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const CfKernel cf_kernel_avx2 = {.name = "avx2",
                                 .available = available,
                                 .sweep = sweep,
                                 .refine = refine,
                                 .sift = sift,
                                 .measure = measure};
#endif
