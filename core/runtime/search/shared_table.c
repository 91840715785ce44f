#include "core/runtime/search/shared_table.h"

#include "core/runtime/base/thread_pool.h"
#include "core/runtime/search/options.h"
#include "core/runtime/search/scan.h"

/* Waking a thread takes about as long as scanning this much. */
enum { BYTES_PER_THREAD = 2 << 20 };

void cf_shared_table_init(CfSharedTable *shared, size_t dimension) {
    *shared = (CfSharedTable){.dimension = dimension,
                              .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                              .table.groups = cf_group_count(dimension),
                              .queue_lock = PTHREAD_MUTEX_INITIALIZER,
                              .scan_ended = PTHREAD_COND_INITIALIZER};
}

void cf_shared_table_clear(CfSharedTable *shared) {
    cf_table_clear(&shared->table);
    pthread_rwlock_destroy(&shared->lock);
    pthread_mutex_destroy(&shared->queue_lock);
    pthread_cond_destroy(&shared->scan_ended);
}

void cf_shared_table_begin_write(CfSharedTable *shared) {
    pthread_rwlock_wrlock(&shared->lock);
}

void cf_shared_table_end_write(CfSharedTable *shared) {
    shared->size = shared->table.count;
    shared->version++;
    pthread_rwlock_unlock(&shared->lock);
}

static size_t threads_worth_waking(const CfSharedTable *shared, size_t queries) {
    return queries * shared->size * shared->table.groups * CF_GROUP_BYTES / BYTES_PER_THREAD;
}

static void run_scan(CfSharedTable *shared, CfScan *scan) {
    size_t wanted = threads_worth_waking(shared, scan->count);
    scan->table = &shared->table;
    scan->scanner = cf_search_scanner();
    scan->backwards = shared->scans++ % 2;
    pthread_rwlock_rdlock(&shared->lock);
    cf_scan_start(scan, 0, shared->table.count);
    cf_run_on_threads(MIN(wanted, cf_search_threads()), cf_scan_work, scan);
    pthread_rwlock_unlock(&shared->lock);
}

typedef struct {
    CfShortlist *lists;
    size_t count;
    bool done;
} Caller;

static bool add_caller(CfScan *scan, const Caller *caller) {
    if (scan->count + caller->count > CF_SCAN_QUERIES)
        return false;
    for (size_t i = 0; i < caller->count; i++)
        scan->lists[scan->count++] = &caller->lists[i];
    return true;
}

/* Called with the queue locked, and unlocks it while it scans. */
static void scan_for_queue(CfSharedTable *shared) {
    CfScan scan = {0};
    size_t callers = 0;
    for (GList *link = shared->queue.head; link && add_caller(&scan, link->data); link = link->next)
        callers++;
    shared->scanning = true;
    pthread_mutex_unlock(&shared->queue_lock);
    run_scan(shared, &scan);
    pthread_mutex_lock(&shared->queue_lock);
    shared->scanning = false;
    while (callers-- > 0)
        ((Caller *)g_queue_pop_head_link(&shared->queue)->data)->done = true;
    pthread_cond_broadcast(&shared->scan_ended);
}

static void wait_in_queue(CfSharedTable *shared, Caller *caller) {
    GList link = {.data = caller};
    pthread_mutex_lock(&shared->queue_lock);
    g_queue_push_tail_link(&shared->queue, &link);
    while (!caller->done)
        if (shared->scanning)
            pthread_cond_wait(&shared->scan_ended, &shared->queue_lock);
        else
            scan_for_queue(shared);
    pthread_mutex_unlock(&shared->queue_lock);
}

void cf_shared_table_scan(CfSharedTable *shared, CfShortlist *lists, size_t count) {
    Caller caller = {.lists = lists, .count = count};
    if (threads_worth_waking(shared, 1) >= MAX(2, cf_search_threads())) {
        wait_in_queue(shared, &caller);
        return;
    }
    CfScan scan = {0};
    add_caller(&scan, &caller);
    run_scan(shared, &scan);
}
