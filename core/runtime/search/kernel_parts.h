/* What the kernels share. It is inlined, so that each compiles it for its own instruction set. */
#pragma once

#include "core/runtime/search/kernel.h"

#include <math.h>

#define KERNEL_PART static inline __attribute__((always_inline))

/* How far ahead memory is asked for: in bytes by a sweep, and in rows by refining. */
enum { PREFETCH_BYTES = 8192, REFINE_BATCH = 64 };

KERNEL_PART void prefetch_ahead(const void *line) {
    __builtin_prefetch((const void *)((uintptr_t)line + PREFETCH_BYTES));
}

/* The four digits that meet a lane's lower nibbles (`half` 0) or its upper ones (1). */
KERNEL_PART int32_t lane_digits(const CfQueryGroup *group, size_t line, size_t half) {
    int32_t digits;
    memcpy(&digits, group->digits + half * CF_GROUP_BYTES + line * CF_LANE_BYTES, sizeof digits);
    return digits;
}

/* Appends to `to` those of CF_BLOCK rows whose bound is `floor` or more. It may write to all the
 * CF_BLOCK places after the last, and those may be the ones that it reads. */
typedef void Keep(const float *uppers, const uint32_t *rows, float floor, CfSurvivors *to);

/* Without a branch, which would be taken at random. */
KERNEL_PART void keep_one(float upper, uint32_t row, float floor, CfSurvivors *to) {
    to->uppers[to->count] = upper;
    to->rows[to->count] = row;
    to->count += upper >= floor;
}

KERNEL_PART void keep_singly(const float *uppers, const uint32_t *rows, float floor,
                             CfSurvivors *to) {
    for (size_t i = 0; i < CF_BLOCK; i++)
        keep_one(uppers[i], rows[i], floor, to);
}

KERNEL_PART void sift_with(Keep *keep, CfSurvivors *survivors, float floor) {
    CfSurvivors all = *survivors, kept = {all.uppers, all.rows, 0};
    size_t i = 0;
    for (; i + CF_BLOCK <= all.count; i += CF_BLOCK)
        keep(all.uppers + i, all.rows + i, floor, &kept);
    for (; i < all.count; i++)
        keep_one(all.uppers[i], all.rows[i], floor, &kept);
    survivors->count = kept.count;
}

KERNEL_PART void sift_singly(CfSurvivors *survivors, float floor) {
    sift_with(keep_singly, survivors, floor);
}

KERNEL_PART void keep_block_with(Keep *keep, const float uppers[CF_BLOCK], size_t block,
                                 CfSweep *sweep) {
    uint32_t rows[CF_BLOCK];
#pragma omp simd
    for (uint32_t lane = 0; lane < CF_BLOCK; lane++)
        rows[lane] = (uint32_t)block * CF_BLOCK + lane;
    CfSurvivors found = cf_sweep_found(sweep);
    keep(uppers, rows, sweep->floor, &found);
    sweep->count = found.count;
}

/* For kernels that sum a tile's integers in SIMD and leave the rest to the compiler. */
typedef void TileDots(const CfTile *tile, const CfQueryGroup *group, int32_t dots[CF_BLOCK]);

KERNEL_PART void sweep_block_with(TileDots *tile_dots, const CfTable *table, size_t tile,
                                  const CfQuery *query, float *restrict uppers) {
    for (size_t row = 0; row < CF_BLOCK; row++)
        uppers[row] = query->slack;
    for (size_t g = 0; g < table->groups; g++) {
        const CfQueryGroup *group = &query->groups[g];
        const CfScale *scales = table->scales[tile + g].rows;
        int32_t dots[CF_BLOCK];
        tile_dots(&table->tiles[tile + g], group, dots);
#pragma omp simd
        for (size_t row = 0; row < CF_BLOCK; row++)
            uppers[row] += cf_scale_step(scales[row]) * group->unit *
                           ((float)(dots[row] + group->offset) +
                            (float)(scales[row] & CF_RESIDUAL_MASK) * group->reach);
    }
}

KERNEL_PART void sweep_with(TileDots *tile_dots, Keep *keep, const CfTable *table, size_t first,
                            size_t blocks, CfSweep *sweeps, size_t count) {
    for (size_t block = first; block < first + blocks; block++)
        for (CfSweep *sweep = sweeps; sweep < sweeps + count; sweep++) {
            float uppers[CF_BLOCK];
            sweep_block_with(tile_dots, table, block * table->groups, sweep->query, uppers);
            keep_block_with(keep, uppers, block, sweep);
        }
}

typedef int32_t FineDot(const uint8_t *fine, const CfQueryGroup *group);

/* What a group's fine plane adds to (1). It swaps the coarse residual for the longest that a fine
 * one can be, which spares reading the row's own. */
KERNEL_PART float fine_change(int32_t dot, CfScale scale, const CfQueryGroup *group) {
    int residual_change = CF_RESIDUAL_MASK - 16 * (scale & CF_RESIDUAL_MASK);
    return cf_scale_step(scale) * (group->unit / 16) *
           ((float)(dot + group->offset) + (float)residual_change * group->reach);
}

KERNEL_PART void prefetch_group(const CfTable *table, size_t row, size_t group) {
    __builtin_prefetch(cf_table_fine(table, row, group));
    __builtin_prefetch(cf_table_scale(table, row, group));
}

/* The integers of a batch of rows come first, so that the floats are summed side by side. */
KERNEL_PART void refine_with(FineDot *fine_dot, const CfTable *shared, const CfQueryGroup *group,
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

KERNEL_PART void add_group(RowSums *sums, const CfGroupCode *code, const CfQueryGroup *group,
                           float fine_residual) {
    int16_t doubled[CF_GROUP]; /* 2n - 255 */
    for (size_t i = 0; i < CF_GROUP_BYTES; i++) {
        uint8_t first = code->coarse[i] << 4 | (code->fine[i] & 0x0F);
        uint8_t second = (code->coarse[i] & 0xF0) | code->fine[i] >> 4;
        doubled[i] = 2 * first - 255;
        doubled[CF_GROUP_BYTES + i] = 2 * second - 255;
    }
    int32_t dot = 0, squared = 0;
    for (size_t i = 0; i < CF_GROUP; i++) {
        dot += doubled[i] * group->long_digits[i];
        squared += doubled[i] * doubled[i];
    }
    double step = cf_scale_step(code->scale), unit = step / 32, residual = step * fine_residual;
    sums->dot += dot * unit * group->long_unit;
    sums->squared += squared * unit * unit;
    sums->margin += residual * group->length;
    sums->residual_squared += residual * residual;
}

/* |q - u| exceeds |q - p| only in the second order, which the slack covers. */
KERNEL_PART CfBounds bounds_from(RowSums sums, const CfQuery *query) {
    double cosine = sums.dot / (sqrt(sums.squared) * query->length);
    double by_angle =
        sqrt(sums.residual_squared * fabs(1 - cosine * cosine)) + sums.residual_squared;
    double lower = sums.dot - sums.margin, upper = sums.dot + sums.margin;
    lower = cosine - by_angle > lower ? cosine - by_angle : lower;
    upper = cosine + by_angle < upper ? cosine + by_angle : upper;
    return (CfBounds){(float)(lower - query->long_slack), (float)(upper + query->long_slack)};
}

KERNEL_PART CfBounds measure_row(const CfTable *table, const CfQuery *query, size_t row) {
    RowSums sums = {0};
    for (size_t g = 0; g < table->groups; g++) {
        CfGroupCode code;
        cf_table_read_group(table, row, g, &code);
        add_group(&sums, &code, &query->groups[g],
                  (float)table->rows[row].fine_residual * CF_FINE_RESIDUAL_UNIT);
    }
    return bounds_from(sums, query);
}
