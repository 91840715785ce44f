/* What the kernels share. It is inlined, so that each compiles it for its own instruction set. */
#pragma once

#include "core/search/kernel.h"

#include <math.h>

#define KERNEL_PART static inline __attribute__((always_inline))

/* How far ahead of a sweep memory is asked for. */
enum { PREFETCH_BYTES = 8192 };

KERNEL_PART void prefetch_ahead(const void *line) {
    __builtin_prefetch((const void *)((uintptr_t)line + PREFETCH_BYTES));
}

/* The four digits that meet a lane's lower nibbles (`half` 0) or its upper ones (1). */
KERNEL_PART int32_t lane_digits(const CfQueryGroup *group, size_t line, size_t half) {
    int32_t digits;
    memcpy(&digits, group->digits + half * CF_GROUP_BYTES + line * CF_LANE_BYTES, sizeof digits);
    return digits;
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

KERNEL_PART void sweep_with(TileDots *tile_dots, const CfTable *table, size_t first, size_t blocks,
                            CfSweep *sweeps, size_t count) {
    for (size_t block = 0; block < blocks; block++)
        for (CfSweep *sweep = sweeps; sweep < sweeps + count; sweep++) {
            float *uppers = sweep->uppers + block * CF_BLOCK;
            sweep_block_with(tile_dots, table, (first + block) * table->groups, sweep->query,
                             uppers);
            sweep->reached[block] = cf_reaching(uppers, sweep->floor);
        }
}

typedef int32_t FineDot(const uint8_t *fine, const CfQueryGroup *group);

/* What a group's fine plane adds to (1). It swaps the coarse residual for the longest that a fine
 * one can be, which spares reading the row's own. */
KERNEL_PART float fine_change(FineDot *fine_dot, const CfTable *table, const CfSurvivor *survivor) {
    const CfQueryGroup *group = survivor->group;
    CfScale scale = *cf_table_scale(table, survivor->row, group->number);
    int32_t dot = fine_dot(cf_table_fine(table, survivor->row, group->number), group);
    int residual_change = CF_RESIDUAL_MASK - 16 * (scale & CF_RESIDUAL_MASK);
    return cf_scale_step(scale) * group->unit / 16 *
           ((float)(dot + group->offset) + (float)residual_change * group->reach);
}

KERNEL_PART void refine_with(FineDot *fine_dot, const CfTable *shared, CfSurvivor *survivors,
                             size_t count) {
    const CfTable table = *shared; /* a copy stays in registers */
    for (CfSurvivor *survivor = survivors; survivor < survivors + count; survivor++) {
        survivor->upper += fine_change(fine_dot, &table, survivor);
        survivor->group = survivor->group->next;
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
