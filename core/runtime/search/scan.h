/* One pass over a table, for several queries and by any number of threads. */
#pragma once

#include "core/runtime/search/kernel.h"
#include "core/runtime/search/shortlist.h"

enum { CF_SCAN_QUERIES = 64 };

typedef struct {
    const CfTable *table;
    const CfKernel *kernel;
    CfShortlist *lists[CF_SCAN_QUERIES];
    size_t count;
    size_t first_row, end_row; /* the first is a multiple of CF_BLOCK */
    bool backwards;     /* start from the end, which the scan before this one left in the cache */
    atomic_size_t next; /* the first stretch that no thread has taken; starts at 0 */
} CfScan;

/* Each thread calls it with the CfScan as `argument`. The scan is whole once all those calls have
 * returned. */
void cf_scan_work(void *argument);
