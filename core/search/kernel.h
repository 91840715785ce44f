/* The three steps of a scan, once for each instruction set. query.h has the bounds. */
#pragma once

#include "core/search/query.h"
#include "core/search/table.h"

enum { CF_CHUNK_BLOCKS = 256, CF_CHUNK = CF_CHUNK_BLOCKS * CF_BLOCK, CF_SWEEP_QUERIES = 8 };

/* One query's pass over the coarse plane of a chunk. */
typedef struct {
    _Alignas(64) float uppers[CF_CHUNK];
    uint16_t reached[CF_CHUNK_BLOCKS]; /* a bit for each row whose bound is `floor` or more */
    const CfQuery *query;
    float floor;
} CfSweep;

static inline uint16_t cf_reaching(const float uppers[CF_BLOCK], float floor) {
    static const uint32_t bits[CF_BLOCK] = {1,   2,   4,    8,    16,   32,   64,    128,
                                            256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint32_t reached = 0;
#pragma GCC unroll 1
    for (size_t row = 0; row < CF_BLOCK; row++)
        reached |= bits[row] & -(uint32_t)(uppers[row] >= floor);
    return reached;
}

typedef struct {
    const CfQueryGroup *group; /* the next to refine; NULL once all are */
    float upper;
    uint32_t row;
    struct CfShortlist *list;
} CfSurvivor;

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
    /* Refines one group of each survivor. */
    void (*refine)(const CfTable *table, CfSurvivor *survivors, size_t count);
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
