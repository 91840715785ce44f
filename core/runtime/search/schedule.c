/* Who scans, with which kernel, and on how many threads.
 *
 * A small index is scanned by each caller at once. One that can keep every thread busy has one scan
 * at a time: callers queue, and the first one free scans for all who wait. */
#include "core/runtime/base/helpers.h"
#include "core/runtime/search/index_private.h"

/* Waking a thread takes about as long as scanning this much. */
enum { BYTES_PER_THREAD = 2 << 20 };

static const CfKernel *_Atomic chosen_kernel;
static atomic_size_t most_threads;

void cf_search_set_threads(size_t threads) {
    most_threads = threads;
}

bool cf_search_set_kernel(const char *name, GError **error) {
    const CfKernel *kernel = cf_kernel_find(name);
    if (!kernel)
        return cf_fail(error, CF_ERROR_INVALID,
                       "the search kernel \"%s\" does not run here; the kernels are avx512, avx2, "
                       "neon and portable, and the best for this processor is %s",
                       name, cf_kernel_find(NULL)->name);
    chosen_kernel = kernel;
    return true;
}

const CfKernel *cf_chosen_kernel(void) {
    if (!chosen_kernel)
        chosen_kernel = cf_kernel_find(NULL);
    return chosen_kernel;
}

const char *cf_search_kernel(void) {
    return cf_chosen_kernel()->name;
}

static size_t thread_limit(void) {
    return most_threads ? most_threads : cf_core_count();
}

static size_t threads_worth_waking(const CfIndex *index, size_t queries) {
    return queries * index->size * index->table.groups * CF_GROUP_BYTES / BYTES_PER_THREAD;
}

static void run_scan(CfIndex *index, CfScan *scan) {
    size_t wanted = threads_worth_waking(index, scan->count);
    scan->table = &index->table;
    scan->kernel = cf_chosen_kernel();
    scan->backwards = index->scans++ % 2;
    pthread_rwlock_rdlock(&index->table_lock);
    scan->end_row = index->table.count;
    cf_run_with_helpers(MIN(wanted, thread_limit()), cf_scan_work, scan);
    pthread_rwlock_unlock(&index->table_lock);
}

typedef struct {
    CfShortlist *lists;
    size_t count;
    bool done;
} Caller;

static bool join(CfScan *scan, const Caller *caller) {
    if (scan->count + caller->count > CF_SCAN_QUERIES)
        return false;
    for (size_t i = 0; i < caller->count; i++)
        scan->lists[scan->count++] = &caller->lists[i];
    return true;
}

/* Called with the queue locked, and unlocks it while it scans. */
static void scan_for_queue(CfIndex *index) {
    CfScan scan = {0};
    size_t callers = 0;
    for (GList *link = index->queue.head; link && join(&scan, link->data); link = link->next)
        callers++;
    index->scanning = true;
    pthread_mutex_unlock(&index->queue_lock);
    run_scan(index, &scan);
    pthread_mutex_lock(&index->queue_lock);
    index->scanning = false;
    while (callers-- > 0)
        ((Caller *)g_queue_pop_head_link(&index->queue)->data)->done = true;
    pthread_cond_broadcast(&index->scan_ended);
}

static void wait_in_queue(CfIndex *index, Caller *caller) {
    GList link = {.data = caller};
    pthread_mutex_lock(&index->queue_lock);
    g_queue_push_tail_link(&index->queue, &link);
    while (!caller->done)
        if (index->scanning)
            pthread_cond_wait(&index->scan_ended, &index->queue_lock);
        else
            scan_for_queue(index);
    pthread_mutex_unlock(&index->queue_lock);
}

void cf_index_scan(CfIndex *index, CfShortlist *lists, size_t count) {
    Caller caller = {.lists = lists, .count = count};
    if (threads_worth_waking(index, 1) >= MAX(2, thread_limit())) {
        wait_in_queue(index, &caller);
        return;
    }
    CfScan scan = {0};
    join(&scan, &caller);
    run_scan(index, &scan);
}
