#include "core/runtime/search/scanner_inline.h"

ALWAYS_INLINE int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    int32_t dot = 0;
    for (size_t i = 0; i < CF_GROUP_BYTES; i++)
        dot += (int16_t)((bytes[i] & 0x0F) * group->digits[i] +
                         (bytes[i] >> 4) * group->digits[CF_GROUP_BYTES + i]);
    return dot;
}

ALWAYS_INLINE void tile_dots(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                             int32_t dots[CF_BLOCK]) {
    for (size_t row = 0; row < CF_BLOCK; row++) {
        uint8_t bytes[CF_GROUP_BYTES];
        prefetch_ahead(tile->lines[row], ahead);
        for (size_t line = 0; line < CF_LINES; line++)
            memcpy(bytes + line * CF_LANE_BYTES, tile->lines[line][row], CF_LANE_BYTES);
        dots[row] = fine_dot(bytes, group);
    }
}

static void coarse_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    coarse_pass_with(tile_dots, keep_singly, chunk, passes, count);
}

static void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

const CfScanner cf_scanner_portable = {.name = "portable",
                                       .coarse_pass = coarse_pass,
                                       .refine = refine,
                                       .prune = prune_singly,
                                       .tight_bounds = tight_bounds_of};
