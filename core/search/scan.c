/* Threads take the table in stretches, and sweep a stretch in chunks. A sweep's survivors have
 * their fine codes prefetched, and are refined after the next sweep, when those have arrived. */
#include "core/search/scan.h"

enum { STRETCH_BYTES = 512 << 10, FIRST_CHUNK_BLOCKS = 2 };

typedef struct {
    const CfScan *scan;
    size_t chunk_blocks; /* grows, so that little is swept before there is a floor */
    CfSweep sweeps[CF_SWEEP_QUERIES];
    CfShortlist *waiting_list;
    CfSurvivor waiting[CF_CHUNK];
    size_t waiting_count;
} Worker;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void settle_waiting(Worker *worker) {
    const CfScan *scan = worker->scan;
    CfShortlist *list = worker->waiting_list;
    size_t count = worker->waiting_count;
    if (!count)
        return;
    worker->waiting_count = 0;
    scan->kernel->refine(scan->table, &list->query, worker->waiting, count);
    for (const CfSurvivor *next = worker->waiting; next < worker->waiting + count; next++)
        if (next->upper >= cf_shortlist_floor(list))
            cf_shortlist_offer(list, &scan->table->rows[next->row],
                               scan->kernel->measure(scan->table, &list->query, next->row));
}

/* The bits of up to 64 rows, from `start` in a chunk of `rows`. */
static uint64_t reached_bits(const CfSweep *sweep, size_t start, size_t rows) {
    const uint16_t *reached = &sweep->reached[start / CF_BLOCK];
    uint64_t bits = reached[0] | (uint64_t)reached[1] << 16 | (uint64_t)reached[2] << 32 |
                    (uint64_t)reached[3] << 48;
    return rows - start < 64 ? bits & (((uint64_t)1 << (rows - start)) - 1) : bits;
}

static void collect(Worker *worker, CfShortlist *list, const CfSweep *sweep, size_t first_row,
                    size_t rows) {
    const CfTable *table = worker->scan->table;
    size_t count = 0;
    for (size_t start = 0; start < rows; start += 64)
        for (uint64_t bits = reached_bits(sweep, start, rows); bits; bits &= bits - 1) {
            size_t place = start + __builtin_ctzll(bits), row = first_row + place;
            if (list->filter.accepts && !cf_filter_accepts(list->filter, table->rows[row].subject))
                continue;
            for (size_t group = 0; group < table->groups; group++)
                __builtin_prefetch(cf_table_fine(table, row, group));
            worker->waiting[count++] = (CfSurvivor){row, sweep->uppers[place]};
        }
    worker->waiting_list = list;
    worker->waiting_count = count;
}

static void scan_chunk(Worker *worker, size_t first, size_t blocks) {
    const CfScan *scan = worker->scan;
    size_t rows = least(blocks * CF_BLOCK, scan->table->count - first * CF_BLOCK);
    for (size_t done = 0; done < scan->count; done += CF_SWEEP_QUERIES) {
        CfShortlist *const *lists = scan->lists + done;
        size_t count = least(CF_SWEEP_QUERIES, scan->count - done);
        if (blocks < CF_CHUNK_BLOCKS)
            settle_waiting(worker);
        for (size_t i = 0; i < count; i++) {
            worker->sweeps[i].query = &lists[i]->query;
            worker->sweeps[i].floor = cf_shortlist_floor(lists[i]);
        }
        scan->kernel->sweep(scan->table, first, blocks, worker->sweeps, count);
        for (size_t i = 0; i < count; i++) {
            settle_waiting(worker);
            collect(worker, lists[i], &worker->sweeps[i], first * CF_BLOCK, rows);
        }
    }
}

static void scan_stretch(Worker *worker, size_t first, size_t end) {
    while (first < end) {
        size_t blocks = least(worker->chunk_blocks, end - first);
        scan_chunk(worker, first, blocks);
        first += blocks;
        worker->chunk_blocks = least(2 * worker->chunk_blocks, CF_CHUNK_BLOCKS);
    }
}

static void start_worker(Worker *worker, const CfScan *scan) {
    worker->scan = scan;
    worker->chunk_blocks = FIRST_CHUNK_BLOCKS;
    worker->waiting_count = 0;
    for (size_t i = 0; i < CF_SWEEP_QUERIES; i++)
        memset(worker->sweeps[i].reached, 0, sizeof worker->sweeps[i].reached);
}

void cf_scan_work(void *argument) {
    CfScan *scan = argument;
    size_t chunk_bytes = scan->table->groups * CF_CHUNK * CF_GROUP_BYTES;
    size_t stretch = (STRETCH_BYTES + chunk_bytes - 1) / chunk_bytes * CF_CHUNK_BLOCKS;
    size_t blocks = (scan->table->count + CF_BLOCK - 1) / CF_BLOCK;
    size_t stretches = (blocks + stretch - 1) / stretch;
    Worker worker;
    start_worker(&worker, scan);
    for (size_t taken = scan->next++; taken < stretches; taken = scan->next++) {
        size_t first = (scan->backwards ? stretches - 1 - taken : taken) * stretch;
        scan_stretch(&worker, first, least(first + stretch, blocks));
    }
    settle_waiting(&worker);
}
