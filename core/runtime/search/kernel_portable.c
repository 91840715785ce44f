#include "core/runtime/search/kernel_parts.h"

KERNEL_PART int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    int32_t dot = 0;
    for (size_t i = 0; i < CF_GROUP_BYTES; i++)
        dot += (int16_t)((bytes[i] & 0x0F) * group->digits[i] +
                         (bytes[i] >> 4) * group->digits[CF_GROUP_BYTES + i]);
    return dot;
}

KERNEL_PART void tile_dots(const CfTile *tile, const CfQueryGroup *group, int32_t dots[CF_BLOCK]) {
    for (size_t row = 0; row < CF_BLOCK; row++) {
        uint8_t bytes[CF_GROUP_BYTES];
        for (size_t line = 0; line < CF_LINES; line++)
            memcpy(bytes + line * CF_LANE_BYTES, tile->lines[line][row], CF_LANE_BYTES);
        dots[row] = fine_dot(bytes, group);
    }
}

static void sweep(const CfTable *table, size_t first, size_t blocks, CfSweep *sweeps,
                  size_t count) {
    sweep_with(tile_dots, keep_singly, table, first, blocks, sweeps, count);
}

static void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

const CfKernel cf_kernel_portable = {.name = "portable",
                                     .sweep = sweep,
                                     .refine = refine,
                                     .sift = sift_singly,
                                     .measure = measure_row};
