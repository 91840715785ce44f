/* What the scanners share. It is inlined, so that each compiles it for its own instruction set. */
#pragma once

#include "core/runtime/search/scanner.h"

#include <math.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* How many rows ahead refining asks for memory. */
enum { REFINE_BATCH = 64 };

/* The distance in bytes, which is the same in both planes. */
ALWAYS_INLINE size_t bytes_ahead(const CfChunk *chunk) {
    return chunk->blocks_ahead * chunk->table->groups * sizeof(CfTile);
}

/* In integers, since the address may be past the end of the plane. */
ALWAYS_INLINE void prefetch_ahead(const void *line, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)line + bytes));
}

/* The four digits that meet a lane's lower nibbles (`half` 0) or its upper ones (1). */
ALWAYS_INLINE int32_t lane_digits(const int8_t digits[CF_GROUP], size_t line, size_t half) {
    int32_t four;
    memcpy(&four, digits + half * CF_GROUP_BYTES + line * CF_LANE_BYTES, sizeof four);
    return four;
}

/* Appends to `to` those of CF_BLOCK rows whose bound is `cutoff` or more. It may write to all the
 * CF_BLOCK places after the last, and those may be the ones that it reads. */
typedef void Keep(const float *uppers, const uint32_t *rows, float cutoff, CfSurvivors *to);

/* Without a branch, which would be taken at random. */
ALWAYS_INLINE void keep_one(float upper, uint32_t row, float cutoff, CfSurvivors *to) {
    to->uppers[to->count] = upper;
    to->rows[to->count] = row;
    to->count += upper >= cutoff;
}

ALWAYS_INLINE void keep_singly(const float *uppers, const uint32_t *rows, float cutoff,
                               CfSurvivors *to) {
    for (size_t i = 0; i < CF_BLOCK; i++)
        keep_one(uppers[i], rows[i], cutoff, to);
}

ALWAYS_INLINE void prune_with(Keep *keep, CfSurvivors *survivors, float cutoff) {
    CfSurvivors all = *survivors, kept = {all.uppers, all.rows, 0};
    size_t i = 0;
    for (; i + CF_BLOCK <= all.count; i += CF_BLOCK)
        keep(all.uppers + i, all.rows + i, cutoff, &kept);
    for (; i < all.count; i++)
        keep_one(all.uppers[i], all.rows[i], cutoff, &kept);
    survivors->count = kept.count;
}

ALWAYS_INLINE void prune_singly(CfSurvivors *survivors, float cutoff) {
    prune_with(keep_singly, survivors, cutoff);
}

ALWAYS_INLINE void keep_block_with(Keep *keep, const float uppers[CF_BLOCK], size_t block,
                                   CfPass *pass) {
    uint32_t rows[CF_BLOCK];
#pragma omp simd
    for (uint32_t lane = 0; lane < CF_BLOCK; lane++)
        rows[lane] = (uint32_t)block * CF_BLOCK + lane;
    CfSurvivors found = cf_pass_found(pass);
    keep(uppers, rows, pass->cutoff, &found);
    pass->count = found.count;
}

/* For scanners that sum a tile's integers in SIMD and leave the rest to the compiler. */
typedef void TileDots(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                      int32_t dots[CF_BLOCK]);

ALWAYS_INLINE void bound_block_with(TileDots *tile_dots, const CfChunk *chunk, size_t block,
                                    const CfQuery *query, float *restrict uppers) {
    const CfTable *table = chunk->table;
    for (size_t row = 0; row < CF_BLOCK; row++)
        uppers[row] = query->margin;
    for (size_t g = 0, tile = block * table->groups; g < table->groups; g++, tile++) {
        if (cf_group_set_has(chunk->skipped, g))
            continue;
        const CfQueryGroup *group = &query->groups[g];
        const CfScale *scales = table->scales[tile].rows;
        int32_t dots[CF_BLOCK];
        prefetch_ahead(scales, bytes_ahead(chunk) / (sizeof(CfTile) / sizeof(CfTileScales)));
        tile_dots(&table->tiles[tile], bytes_ahead(chunk), group, dots);
#pragma omp simd
        for (size_t row = 0; row < CF_BLOCK; row++)
            uppers[row] += cf_scale_step(scales[row]) * group->unit *
                           ((float)(dots[row] + group->offset) +
                            (float)(scales[row] & CF_RESIDUAL_MASK) * group->reach);
    }
}

ALWAYS_INLINE void coarse_pass_with(TileDots *tile_dots, Keep *keep, const CfChunk *chunk,
                                    CfPass *passes, size_t count) {
    for (size_t block = chunk->first; block < chunk->first + chunk->blocks; block++)
        for (CfPass *pass = passes; pass < passes + count; pass++) {
            float uppers[CF_BLOCK];
            bound_block_with(tile_dots, chunk, block, pass->query, uppers);
            keep_block_with(keep, uppers, block, pass);
        }
}

/* A join waits for memory and a pass over bytes for arithmetic, so the pass asks for what the next
 * join will read. */
ALWAYS_INLINE void prefetch_next_chunk(const CfChunk *chunk, size_t block, size_t group) {
    const CfTable *table = chunk->table;
    size_t row = (chunk->first + block) * CF_BLOCK;
    size_t ahead = chunk->blocks * table->groups * sizeof(CfTile);
    for (size_t i = chunk->first_line_ahead; i < chunk->end_line_ahead; i++) {
        prefetch_ahead(cf_table_fine(table, row + i, group), ahead);
        prefetch_ahead(cf_table_lane(table, row, group, i), ahead);
    }
}

typedef void JoinTile(const CfTable *table, size_t row, size_t group, CfByteTile *joined);

ALWAYS_INLINE void join_with(JoinTile *join_tile, const CfChunk *chunk) {
    const CfTable table = *chunk->table; /* copies stay in registers */
    size_t ahead = bytes_ahead(chunk);
    for (size_t block = 0; block < chunk->blocks; block++)
        for (size_t g = 0, row = (chunk->first + block) * CF_BLOCK; g < table.groups; g++) {
            if (cf_group_set_has(chunk->skipped, g))
                continue;
            for (size_t i = 0; i < CF_BLOCK; i++) {
                prefetch_ahead(cf_table_fine(&table, row + i, g), ahead);
                prefetch_ahead(cf_table_lane(&table, row, g, i), ahead);
            }
            __builtin_prefetch(cf_table_scale(&table, row, g));
            join_tile(&table, row, g, &chunk->joined[block * table.groups + g]);
        }
}

typedef int32_t FineDot(const uint8_t *fine, const CfQueryGroup *group);

/* What a group's fine plane adds to (1). It swaps the coarse residual for the longest that a fine
 * one can be, which spares reading the row's own. */
ALWAYS_INLINE float fine_change(int32_t dot, CfScale scale, const CfQueryGroup *group) {
    int residual_change = CF_RESIDUAL_MASK - 16 * (scale & CF_RESIDUAL_MASK);
    return cf_scale_step(scale) * (group->unit / 16) *
           ((float)(dot + group->offset) + (float)residual_change * group->reach);
}

ALWAYS_INLINE void prefetch_group(const CfTable *table, size_t row, size_t group) {
    __builtin_prefetch(cf_table_fine(table, row, group));
    __builtin_prefetch(cf_table_scale(table, row, group));
}

/* The integers of a batch of rows come first, so that the floats are summed side by side. */
ALWAYS_INLINE void refine_with(FineDot *fine_dot, const CfTable *shared, const CfQueryGroup *group,
                               CfSurvivors *survivors) {
    const CfTable table = *shared; /* copies stay in registers */
    const size_t number = group->number, count = survivors->count;
    const uint32_t *rows = survivors->rows;
    for (size_t i = 0; i < count && i < REFINE_BATCH; i++)
        prefetch_group(&table, rows[i], number);
    for (size_t done = 0; done < count; done += REFINE_BATCH) {
        size_t batch = count - done < REFINE_BATCH ? count - done : REFINE_BATCH;
        int32_t dots[REFINE_BATCH];
        CfScale scales[REFINE_BATCH];
        for (size_t i = 0; i < batch; i++) {
            if (done + i + REFINE_BATCH < count)
                prefetch_group(&table, rows[done + i + REFINE_BATCH], number);
            dots[i] = fine_dot(cf_table_fine(&table, rows[done + i], number), group);
            scales[i] = *cf_table_scale(&table, rows[done + i], number);
        }
#pragma omp simd
        for (size_t i = 0; i < batch; i++)
            survivors->uppers[done + i] += fine_change(dots[i], scales[i], group);
    }
}

/* Sums over a row's groups, in the terms of query.h. */
typedef struct {
    double dot, squared;             /* p.y and |y|^2 */
    double margin, residual_squared; /* the right side of (2), and |r|^2 */
} RowSums;

ALWAYS_INLINE void add_group(RowSums *sums, const CfGroupCode *code, const CfQueryGroup *group,
                             float fine_residual) {
    int16_t doubled[CF_GROUP];
    cf_group_decode(code, doubled);
    int32_t dot = 0, squared = 0;
    for (size_t i = 0; i < CF_GROUP; i++) {
        dot += doubled[i] * group->words[i];
        squared += doubled[i] * doubled[i];
    }
    double step = cf_scale_step(code->scale), unit = step / 32, residual = step * fine_residual;
    sums->dot += dot * unit * group->word_unit;
    sums->squared += squared * unit * unit;
    sums->margin += residual * group->length;
    sums->residual_squared += residual * residual;
}

/* |q - u| exceeds |q - p| only in the second order, which the slack covers. */
ALWAYS_INLINE CfBounds bounds_from(RowSums sums, const CfQuery *query) {
    double cosine = sums.dot / (sqrt(sums.squared) * query->length);
    double by_angle =
        sqrt(sums.residual_squared * fabs(1 - cosine * cosine)) + sums.residual_squared;
    double lower = sums.dot - sums.margin, upper = sums.dot + sums.margin;
    lower = cosine - by_angle > lower ? cosine - by_angle : lower;
    upper = cosine + by_angle < upper ? cosine + by_angle : upper;
    return (CfBounds){(float)(lower - query->word_slack), (float)(upper + query->word_slack)};
}

/* Several groups are gathered before any is used, so that their cache misses overlap. */
ALWAYS_INLINE CfBounds tight_bounds_of(const CfTable *shared, const CfQuery *query, size_t row) {
    enum { GATHERED = 8 };
    const CfTable table = *shared; /* copies stay in registers */
    float fine_residual = (float)table.rows[row].fine_residual * CF_FINE_RESIDUAL_UNIT;
    RowSums sums = {0};
    for (size_t first = 0; first < table.groups; first += GATHERED) {
        size_t count = table.groups - first < GATHERED ? table.groups - first : GATHERED;
        CfGroupCode codes[GATHERED];
        for (size_t g = 0; g < count; g++)
            cf_table_read_group(&table, row, first + g, &codes[g]);
        for (size_t g = 0; g < count; g++)
            add_group(&sums, &codes[g], &query->groups[first + g], fine_residual);
    }
    return bounds_from(sums, query);
}
