/* The steps of a scan, once for each instruction set. query.h has the bounds. */
#pragma once

#include "core/runtime/search/query.h"
#include "core/runtime/search/table.h"

enum { CF_CHUNK_BLOCKS = 256, CF_CHUNK = CF_CHUNK_BLOCKS * CF_BLOCK, CF_SWEEP_QUERIES = 8 };

/* Rows that are still in reach of a query's best, each with its bound (1). */
typedef struct {
    float *uppers;
    uint32_t *rows;
    size_t count;
} CfSurvivors;

/* One query's pass over a chunk. It finds the rows whose bound is `floor` or more, in order, and
 * takes the blank ones that fill the last block for rows too. */
typedef struct {
    _Alignas(64) float uppers[CF_CHUNK];
    uint32_t rows[CF_CHUNK];
    size_t count;
    const CfQuery *query;
    float floor;
} CfSweep;

static inline void cf_sweep_start(CfSweep *sweep, const CfQuery *query, float floor) {
    sweep->count = 0;
    sweep->query = query;
    sweep->floor = floor;
}

static inline CfSurvivors cf_sweep_found(CfSweep *sweep) {
    return (CfSurvivors){sweep->uppers, sweep->rows, sweep->count};
}

/* A tile's 8-bit numbers: those of its lower nibbles, and those of its upper ones. */
typedef struct {
    _Alignas(64) uint8_t lines[CF_LINES][2][CF_BLOCK][CF_LANE_BYTES];
} CfJoinedTile;

typedef struct {
    const char *name;
    bool (*available)(void);
    /* Bound (1), coarse, for a chunk's blocks from `first` on and up to CF_SWEEP_QUERIES queries.
     */
    void (*sweep)(const CfTable *table, size_t first, size_t blocks, CfSweep *sweeps, size_t count);
    /* Swaps one group's fine code into each bound. */
    void (*refine)(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors);
    /* Drops the survivors whose bound is below `floor`, and keeps the order of the rest. */
    void (*sift)(CfSurvivors *survivors, float floor);
    /* Bounds (2) and (3). */
    CfBounds (*measure)(const CfTable *table, const CfQuery *query, size_t row);

    /* Optional, for a kernel that multiplies 8 bits as fast as 4. Many queries then do better to
     * join a chunk's planes once, and sweep that for the fine bound (1). */
    void (*join)(const CfTable *table, size_t first, size_t blocks, CfJoinedTile *joined);
    void (*sweep_joined)(const CfTable *table, size_t first, size_t blocks,
                         const CfJoinedTile *joined, CfSweep *sweeps, size_t count);
} CfKernel;

extern const CfKernel cf_kernel_avx512, cf_kernel_avx2, cf_kernel_neon, cf_kernel_portable;

/* The kernel of that name, or the best for NULL; NULL if this processor cannot run it. */
const CfKernel *cf_kernel_find(const char *name);
