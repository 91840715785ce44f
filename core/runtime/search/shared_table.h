/* A table that threads share, and the scheduling of its scans.
 *
 * Searching threads hold `lock` for reading during a scan, on behalf of their helper threads too. A
 * write holds it for writing, and goes first, so that a stream of searches cannot starve it.
 *
 * A small table is scanned by each caller at once. One that can keep every core busy has one scan
 * at a time, since a second would only compete for memory bandwidth: callers queue under
 * `queue_lock`, and the first one free scans for all who wait. The two locks are never held
 * together. */
#pragma once

#include "core/runtime/search/shortlist.h"

#include <glib.h>

typedef struct {
    size_t dimension;

    pthread_rwlock_t lock;
    CfTable table;
    atomic_size_t size;            /* table.count, for reading without the lock */
    atomic_uint_least64_t version; /* counts the writes */
    atomic_uint scans;

    pthread_mutex_t queue_lock;
    pthread_cond_t scan_ended;
    GQueue queue;
    bool scanning;
} CfSharedTable;

void cf_shared_table_init(CfSharedTable *shared, size_t dimension);
void cf_shared_table_clear(CfSharedTable *shared);

void cf_shared_table_begin_write(CfSharedTable *shared);
void cf_shared_table_end_write(CfSharedTable *shared);

/* Fills up to CF_SCAN_QUERIES shortlists, which other threads use until it returns. */
void cf_shared_table_scan(CfSharedTable *shared, CfShortlist *lists, size_t count);
