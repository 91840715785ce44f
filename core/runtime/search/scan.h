/* Reads a range of a table's rows once, and fills the shortlists of several queries.
 *
 * Any number of threads work on one scan, under the table's read lock that its caller holds. Each
 * takes the next segment of rows by an atomic counter, and goes through it in chunks. They share
 * only the shortlists, so a cutoff that one thread raises prunes for all. */
#pragma once

#include "core/runtime/search/scanner.h"
#include "core/runtime/search/shortlist.h"

enum { CF_SCAN_QUERIES = 64 };

/* All that it points to is borrowed. */
typedef struct {
    const CfTable *table;
    const CfScanner *scanner;
    CfShortlist *lists[CF_SCAN_QUERIES];
    size_t count;
    bool backwards; /* start from the end, which the scan before this one left in the cache */

    /* Set by cf_scan_start(): */
    size_t first_block, end_block;
    CfGroupSet skipped;
    bool joins;
    atomic_size_t next; /* the first segment that no thread has taken */
} CfScan;

/* Fits the queries to the table as it now is. `first_row` is a multiple of CF_BLOCK. */
void cf_scan_start(CfScan *scan, size_t first_row, size_t end_row);

/* Each thread calls it with the CfScan as `argument`. The scan is whole once all those calls have
 * returned. */
void cf_scan_work(void *argument);
