#include "core/runtime/search/kernel_parts.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni,fma")))

typedef struct {
    __m512i lower, upper;
} Numbers;

KERNEL_PART AVX512 Numbers load_nibbles(const void *line) {
    __m512i bytes = _mm512_load_si512(line), nibble = _mm512_set1_epi8(0x0F);
    __asm__("" : "+v"(bytes)); /* or GCC loads it twice, and loads are what a sweep is short of */
    return (Numbers){bytes & nibble, _mm512_srli_epi16(bytes, 4) & nibble};
}

/* What a sweep reads: the table's coarse plane, or `joined` where that is not NULL. */
typedef struct {
    const CfTable *table;
    size_t first, blocks;
    const CfJoinedTile *joined;
} Chunk;

KERNEL_PART AVX512 Numbers load_line(Chunk chunk, size_t tile, size_t line) {
    if (chunk.joined)
        return (Numbers){_mm512_load_si512(chunk.joined[tile].lines[line][0]),
                         _mm512_load_si512(chunk.joined[tile].lines[line][1])};
    const void *bytes = chunk.table->tiles[chunk.first * chunk.table->groups + tile].lines[line];
    prefetch_ahead(bytes);
    return load_nibbles(bytes);
}

KERNEL_PART AVX512 __m512i add_products(__m512i sums, __m512i numbers, const CfQueryGroup *group,
                                        size_t line, size_t half) {
    return _mm512_dpbusd_epi32(sums, numbers, _mm512_set1_epi32(lane_digits(group, line, half)));
}

/* `count` is a constant wherever this is inlined, so the arrays are registers. The instruction's
 * latency is hidden by summing the halves apart, or by having many queries. */
KERNEL_PART AVX512 void tile_dots(Chunk chunk, size_t tile, const CfQueryGroup *const *groups,
                                  size_t count, __m512i *dots) {
    __m512i others[CF_SWEEP_QUERIES];
    __m512i *second = count < CF_SWEEP_QUERIES ? others : dots;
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

KERNEL_PART AVX512 void add_tile(Chunk chunk, size_t tile, const CfQueryGroup *const *groups,
                                 size_t count, __m512 *uppers) {
    __m512i dots[CF_SWEEP_QUERIES], mask = _mm512_set1_epi32(CF_RESIDUAL_MASK);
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

KERNEL_PART AVX512 __mmask16 reaching(__m512 uppers, float floor) {
    return _mm512_cmp_ps_mask(uppers, _mm512_set1_ps(floor), _CMP_GE_OQ);
}

KERNEL_PART AVX512 void keep(const float *uppers, const uint32_t *rows, float floor,
                             CfSurvivors *to) {
    __m512 all = _mm512_loadu_ps(uppers);
    __m512i their_rows = _mm512_loadu_si512(rows);
    __mmask16 reached = reaching(all, floor);
    _mm512_storeu_ps(to->uppers + to->count, _mm512_maskz_compress_ps(reached, all));
    _mm512_storeu_si512(to->rows + to->count, _mm512_maskz_compress_epi32(reached, their_rows));
    to->count += __builtin_popcount(reached);
}

/* So few rows reach a fine bound that a branch pays. */
KERNEL_PART AVX512 void keep_block(Chunk chunk, size_t block, __m512 uppers, CfSweep *sweep) {
    if (chunk.joined && !reaching(uppers, sweep->floor))
        return;
    float values[CF_BLOCK];
    _mm512_storeu_ps(values, uppers);
    keep_block_with(keep, values, chunk.first + block, sweep);
}

KERNEL_PART AVX512 void sweep_together(Chunk chunk, CfSweep *sweeps, size_t count) {
    for (size_t block = 0; block < chunk.blocks; block++) {
        __m512 uppers[CF_SWEEP_QUERIES];
        const CfQueryGroup *groups[CF_SWEEP_QUERIES];
        for (size_t q = 0; q < count; q++)
            uppers[q] = _mm512_set1_ps(sweeps[q].query->slack);
        for (size_t g = 0; g < chunk.table->groups; g++) {
            for (size_t q = 0; q < count; q++)
                groups[q] = &sweeps[q].query->groups[g];
            add_tile(chunk, block * chunk.table->groups + g, groups, count, uppers);
        }
        for (size_t q = 0; q < count; q++)
            keep_block(chunk, block, uppers[q], &sweeps[q]);
    }
}

KERNEL_PART AVX512 void sweep_chunk(Chunk chunk, CfSweep *sweeps, size_t count) {
    if (count == CF_SWEEP_QUERIES)
        sweep_together(chunk, sweeps, CF_SWEEP_QUERIES);
    if (count & 4)
        sweep_together(chunk, sweeps, 4);
    if (count & 2)
        sweep_together(chunk, sweeps + (count & 4), 2);
    if (count & 1)
        sweep_together(chunk, sweeps + count - 1, 1);
}

static AVX512 void sweep(const CfTable *table, size_t first, size_t blocks, CfSweep *sweeps,
                         size_t count) {
    sweep_chunk((Chunk){table, first, blocks, NULL}, sweeps, count);
}

static AVX512 __attribute__((nonnull)) void sweep_joined(const CfTable *table, size_t first,
                                                         size_t blocks, const CfJoinedTile *joined,
                                                         CfSweep *sweeps, size_t count) {
    sweep_chunk((Chunk){table, first, blocks, joined}, sweeps, count);
}

/* Four perfect shuffles transpose 16 x 16 lanes. */
KERNEL_PART AVX512 void shuffle_lanes(__m512i lines[CF_LINES]) {
    __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8)), mixed[CF_LINES];
    for (size_t i = 0; i < CF_LINES / 2; i++) {
        mixed[2 * i] = _mm512_permutex2var_epi32(lines[i], low, lines[CF_LINES / 2 + i]);
        mixed[2 * i + 1] = _mm512_permutex2var_epi32(lines[i], high, lines[CF_LINES / 2 + i]);
    }
    for (size_t i = 0; i < CF_LINES; i++)
        lines[i] = mixed[i];
}

KERNEL_PART AVX512 void join_tile(const CfTable *table, size_t row, size_t group,
                                  CfJoinedTile *joined) {
    __m512i fine[CF_LINES], nibble = _mm512_set1_epi8(0x0F);
    for (size_t i = 0; i < CF_BLOCK; i++) {
        prefetch_ahead(cf_table_fine(table, row + i, group));
        fine[i] = _mm512_load_si512(cf_table_fine(table, row + i, group));
    }
    for (int round = 0; round < 4; round++)
        shuffle_lanes(fine);
    for (size_t line = 0; line < CF_LINES; line++) {
        prefetch_ahead(cf_table_lane(table, row, group, line));
        __m512i coarse = _mm512_load_si512(cf_table_lane(table, row, group, line));
        _mm512_store_si512(joined->lines[line][0],
                           (_mm512_slli_epi16(coarse, 4) & ~nibble) | (fine[line] & nibble));
        _mm512_store_si512(joined->lines[line][1],
                           (coarse & ~nibble) | (_mm512_srli_epi16(fine[line], 4) & nibble));
    }
}

static AVX512 void join(const CfTable *table, size_t first, size_t blocks, CfJoinedTile *joined) {
    for (size_t block = first; block < first + blocks; block++)
        for (size_t group = 0; group < table->groups; group++)
            join_tile(table, block * CF_BLOCK, group, joined++);
}

KERNEL_PART AVX512 int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    Numbers nibbles = load_nibbles(bytes);
    __m512i dots = _mm512_dpbusd_epi32(_mm512_setzero_si512(), nibbles.lower,
                                       _mm512_load_si512(group->digits));
    return _mm512_reduce_add_epi32(_mm512_dpbusd_epi32(
        dots, nibbles.upper, _mm512_load_si512(group->digits + CF_GROUP_BYTES)));
}

static AVX512 void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

static AVX512 void sift(CfSurvivors *survivors, float floor) {
    sift_with(keep, survivors, floor);
}

static AVX512 CfBounds measure(const CfTable *table, const CfQuery *query, size_t row) {
    return measure_row(table, query, row);
}

static bool available(void) {
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
}

const CfKernel cf_kernel_avx512 = {.name = "avx512",
                                   .available = available,
                                   .sweep = sweep,
                                   .refine = refine,
                                   .sift = sift,
                                   .measure = measure,
                                   .join = join,
                                   .sweep_joined = sweep_joined};
#endif
