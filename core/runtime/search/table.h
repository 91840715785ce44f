/* The codes in memory, laid out for scanning. A row is one template.
 *
 * The upper four bits of every value make the coarse plane, and the lower four the fine plane. The
 * coarse plane is kept in blocks of 16 rows. A block has a tile for each group, and line j of a
 * tile holds bytes 4j to 4j + 3 of each of its rows:
 *
 *     line 0:   row 0's bytes 0-3 | row 1's bytes 0-3 | ... | row 15's bytes 0-3
 *     line 1:   row 0's bytes 4-7 | ...
 *
 * So a 32-bit SIMD lane sums one row, and nothing is summed across lanes. The fine plane is read
 * for few rows, and is kept row by row. A table owns its memory, and has no lock of its own. */
#pragma once

#include "core/runtime/search/buffer.h"
#include "core/runtime/search/entry.h"
#include "core/runtime/search/quantize.h"

enum { CF_BLOCK = 16, CF_LANE_BYTES = 4, CF_LINES = CF_GROUP_BYTES / CF_LANE_BYTES };

typedef struct {
    uint8_t lines[CF_LINES][CF_BLOCK][CF_LANE_BYTES];
} CfTile;

typedef struct {
    CfScale rows[CF_BLOCK];
} CfTileScales;

#define CF_FINE_RESIDUAL_UNIT 0.0014f /* 255 of them cover the worst case, sqrt(128) / 32 */

typedef struct {
    int64_t id, subject;
    uint64_t fingerprint : 48;
    uint64_t fine_residual : 8; /* in CF_FINE_RESIDUAL_UNIT steps, rounded up */
    uint64_t kind : 8;
} CfRow;

/* A bit for each of the first CF_GROUP_SET_SIZE groups. */
typedef uint64_t CfGroupSet;
enum { CF_GROUP_SET_SIZE = 64, CF_TABLE_BUFFERS = 4 };

static inline bool cf_group_set_has(CfGroupSet set, size_t group) {
    return group < CF_GROUP_SET_SIZE && set >> group & 1;
}

/* Starts as {.groups = ...}. All past `count` is zero. */
typedef struct {
    size_t groups, count, capacity;
    CfTile *tiles;        /* [block][group] */
    CfTileScales *scales; /* [block][group] */
    uint8_t *fine;        /* [row][group][CF_GROUP_BYTES] */
    CfRow *rows;
    CfBuffer buffers[CF_TABLE_BUFFERS]; /* the memory behind those four */

    /* Over all the rows that were ever appended: */
    float longest_groups[CF_GROUP_SET_SIZE];
    float longest_residual; /* a fine one, in steps */
} CfTable;

static inline size_t cf_table_tile(const CfTable *table, size_t row, size_t group) {
    return row / CF_BLOCK * table->groups + group;
}

static inline CfScale *cf_table_scale(const CfTable *table, size_t row, size_t group) {
    return &table->scales[cf_table_tile(table, row, group)].rows[row % CF_BLOCK];
}

static inline uint8_t *cf_table_lane(const CfTable *table, size_t row, size_t group, size_t line) {
    return table->tiles[cf_table_tile(table, row, group)].lines[line][row % CF_BLOCK];
}

static inline uint8_t *cf_table_fine(const CfTable *table, size_t row, size_t group) {
    return table->fine + (row * table->groups + group) * CF_GROUP_BYTES;
}

static inline void cf_table_read_group(const CfTable *table, size_t row, size_t group,
                                       CfGroupCode *code) {
    for (size_t line = 0; line < CF_LINES; line++)
        memcpy(code->coarse + line * CF_LANE_BYTES, cf_table_lane(table, row, group, line),
               CF_LANE_BYTES);
    memcpy(code->fine, cf_table_fine(table, row, group), CF_GROUP_BYTES);
    code->scale = *cf_table_scale(table, row, group);
}

/* Fails only for lack of memory, and then loses no row. */
bool cf_table_reserve(CfTable *table, size_t more);
void cf_table_clear(CfTable *table);

/* Needs reserved room. */
void cf_table_append(CfTable *table, const CfEntry *entry, const CfCode *code);

/* It leaves the longest groups and residual of `to` as they are. */
void cf_table_copy_row(CfTable *to, size_t to_row, const CfTable *from, size_t from_row);

/* The last row takes its place. */
void cf_table_remove(CfTable *table, size_t row);
