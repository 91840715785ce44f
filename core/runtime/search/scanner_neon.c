/* Uses only what every 64-bit Arm processor has. */
#include "core/runtime/search/scanner_inline.h"

#ifdef __aarch64__
#include <arm_neon.h>

/* A product is at most 15 * 127, so 16 of them fit in 16 bits: eight lines' worth. */
enum { LINES_PER_SUM = 8, ROWS_PER_VECTOR = 4 };

/* Adds the 32 products of 16 bytes, those of the first eight bytes to val[0]. */
ALWAYS_INLINE int16x8x2_t add_products(int16x8x2_t sums, const uint8_t *bytes,
                                       int8x16_t lower_digits, int8x16_t upper_digits) {
    uint8x16_t both = vld1q_u8(bytes);
    int8x16_t lower = vreinterpretq_s8_u8(vandq_u8(both, vdupq_n_u8(0x0F)));
    int8x16_t upper = vreinterpretq_s8_u8(vshrq_n_u8(both, 4));
    sums.val[0] = vmlal_s8(sums.val[0], vget_low_s8(lower), vget_low_s8(lower_digits));
    sums.val[0] = vmlal_s8(sums.val[0], vget_low_s8(upper), vget_low_s8(upper_digits));
    sums.val[1] = vmlal_high_s8(sums.val[1], lower, lower_digits);
    sums.val[1] = vmlal_high_s8(sums.val[1], upper, upper_digits);
    return sums;
}

ALWAYS_INLINE int32x4_t sum_lanes(int16x8x2_t sums) {
    return vpaddq_s32(vpaddlq_s16(sums.val[0]), vpaddlq_s16(sums.val[1]));
}

ALWAYS_INLINE int8x16_t spread_digits(const CfQueryGroup *group, size_t line, size_t half) {
    return vreinterpretq_s8_s32(vdupq_n_s32(lane_digits(group->digits, line, half)));
}

ALWAYS_INLINE void add_lines(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                             size_t first, int32_t dots[CF_BLOCK]) {
    int16x8x2_t sums[CF_BLOCK / ROWS_PER_VECTOR] = {0};
    for (size_t line = first; line < first + LINES_PER_SUM; line++) {
        int8x16_t lower = spread_digits(group, line, 0), upper = spread_digits(group, line, 1);
        prefetch_ahead(tile->lines[line], ahead);
        for (size_t i = 0; i < CF_BLOCK / ROWS_PER_VECTOR; i++)
            sums[i] = add_products(sums[i], tile->lines[line][i * ROWS_PER_VECTOR], lower, upper);
    }
    for (size_t i = 0; i < CF_BLOCK / ROWS_PER_VECTOR; i++, dots += ROWS_PER_VECTOR)
        vst1q_s32(dots, vaddq_s32(vld1q_s32(dots), sum_lanes(sums[i])));
}

ALWAYS_INLINE void tile_dots(const CfTile *tile, size_t ahead, const CfQueryGroup *group,
                             int32_t dots[CF_BLOCK]) {
    memset(dots, 0, CF_BLOCK * sizeof *dots);
    for (size_t line = 0; line < CF_LINES; line += LINES_PER_SUM)
        add_lines(tile, ahead, group, line, dots);
}

ALWAYS_INLINE int32_t fine_dot(const uint8_t *bytes, const CfQueryGroup *group) {
    int16x8x2_t sums = {0};
    for (size_t i = 0; i < CF_GROUP_BYTES; i += sizeof(int8x16_t))
        sums = add_products(sums, bytes + i, vld1q_s8(group->digits + i),
                            vld1q_s8(group->digits + CF_GROUP_BYTES + i));
    return vaddvq_s32(sum_lanes(sums));
}

static void coarse_pass(const CfChunk *chunk, CfPass *passes, size_t count) {
    coarse_pass_with(tile_dots, keep_singly, chunk, passes, count);
}

static void refine(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors) {
    refine_with(fine_dot, table, group, survivors);
}

const CfScanner cf_scanner_neon = {.name = "neon",
                                   .coarse_pass = coarse_pass,
                                   .refine = refine,
                                   .prune = prune_singly,
                                   .tight_bounds = tight_bounds_of};
#endif
