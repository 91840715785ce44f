/* The inner loops of a scan, once for each instruction set. query.h has the bounds (1) to (3).
 *
 * A chunk is a run of blocks that fits a core's cache, and a pass computes bound (1) for one query
 * and every row of a chunk. One query is limited by memory, so its pass reads the coarse plane
 * alone. A batch is limited by arithmetic, and processors multiply 8 bits as fast as 4. So it first
 * joins the chunk's two planes into whole bytes, and its passes give the fine bound at once.
 *
 * Scanners keep no state and take no lock. */
#pragma once

#include "core/runtime/search/query.h"
#include "core/runtime/search/table.h"

enum { CF_CHUNK_BLOCKS = 256, CF_CHUNK = CF_CHUNK_BLOCKS * CF_BLOCK, CF_PASS_QUERIES = 8 };

/* A tile's 8-bit numbers: those of its lower nibbles, and those of its upper ones. */
typedef struct {
    _Alignas(64) uint8_t lines[CF_LINES][2][CF_BLOCK][CF_LANE_BYTES];
} CfByteTile;

typedef struct {
    const CfTable *table;
    size_t first, blocks; /* at most CF_CHUNK_BLOCKS */
    CfGroupSet skipped;   /* as the queries were fitted */
    size_t blocks_ahead;  /* how far to prefetch */
    CfByteTile *joined;   /* [block - first][group], or NULL for a coarse pass */
    /* Its passes share out the prefetching of the next chunk: these lines of each tile. */
    size_t first_line_ahead, end_line_ahead;
} CfChunk;

/* Rows that have not been pruned, each with its upper bound. The arrays are borrowed. */
typedef struct {
    float *uppers;
    uint32_t *rows;
    size_t count;
} CfSurvivors;

/* A pass finds the rows whose bound is `cutoff` or more, in order. It takes the blank ones that
 * fill the last block for rows too. */
typedef struct {
    _Alignas(64) float uppers[CF_CHUNK];
    uint32_t rows[CF_CHUNK];
    size_t count;
    const CfQuery *query;
    float cutoff;
} CfPass;

static inline void cf_pass_start(CfPass *pass, const CfQuery *query, float cutoff) {
    pass->count = 0;
    pass->query = query;
    pass->cutoff = cutoff;
}

static inline CfSurvivors cf_pass_found(CfPass *pass) {
    return (CfSurvivors){pass->uppers, pass->rows, pass->count};
}

typedef struct CfScanner {
    const char *name;
    bool (*available)(void);
    /* Makes up to CF_PASS_QUERIES passes over the coarse plane. */
    void (*coarse_pass)(const CfChunk *chunk, CfPass *passes, size_t count);
    /* Swaps one group's fine code into each bound. */
    void (*refine)(const CfTable *table, const CfQueryGroup *group, CfSurvivors *survivors);
    /* Drops the survivors whose bound is below `cutoff`, and keeps the order of the rest. */
    void (*prune)(CfSurvivors *survivors, float cutoff);
    /* Bounds (2) and (3). */
    CfBounds (*tight_bounds)(const CfTable *table, const CfQuery *query, size_t row);

    /* Optional: filling `joined` and passing over that, which pays from so many queries on. */
    void (*join)(const CfChunk *chunk);
    void (*byte_pass)(const CfChunk *chunk, CfPass *passes, size_t count);
    size_t least_queries_to_join;
    /* Optional: what `byte_pass` needs of a query, once that has been fitted to the table. */
    void (*prepare_bytes)(CfQuery *query, const CfTable *table);
} CfScanner;

extern const CfScanner cf_scanner_avx512, cf_scanner_avx2, cf_scanner_neon, cf_scanner_portable;

/* The scanner of that name, or the best for NULL; NULL if this processor cannot run it. */
const CfScanner *cf_scanner_find(const char *name);
