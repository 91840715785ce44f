/* Locks: a scan holds `table_lock` for reading and a write for writing. Writers go first, so that
 * a stream of searches cannot starve them. `queue_lock` is never held together with it. */
#pragma once

#include "core/runtime/search/index.h"
#include "core/runtime/search/scan.h"

struct CfIndex {
    size_t dimension;

    pthread_rwlock_t table_lock;
    CfTable table;
    CfTable sample; /* copies of some of its rows */
    int sample_level;
    size_t kind_counts[CF_INDEX_KINDS];
    atomic_size_t size; /* table.count, for reading without the lock */
    atomic_uint_least64_t version;

    pthread_mutex_t queue_lock;
    pthread_cond_t scan_ended;
    GQueue queue; /* of those waiting for a shared scan */
    bool scanning;
    atomic_uint scans;
};

/* Fills up to CF_SCAN_QUERIES shortlists, in a scan that other callers may share. */
void cf_index_scan(CfIndex *index, CfShortlist *lists, size_t count);

/* After a write, in which the table's rows from `first_new` on were added. */
void cf_index_update_sample(CfIndex *index, size_t first_new);

const CfKernel *cf_chosen_kernel(void);
