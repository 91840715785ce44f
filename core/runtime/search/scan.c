/* Threads take the table in stretches, and sweep a stretch in chunks that fit a core's cache. */
#include "core/runtime/search/scan.h"

#include "core/runtime/search/backlog.h"

#include <stdlib.h>

enum { STRETCH_BYTES = 512 << 10, CHUNK_BYTES = 256 << 10 };
enum { MOST_WAITING = 16384 }; /* rows, for all of a scan's queries together */
enum { LEAST_QUERIES_TO_JOIN = 12 };

typedef struct {
    CfSweep sweeps[CF_SWEEP_QUERIES];
    const CfScan *scan;
    CfJoinedTile *joined; /* NULL where the coarse plane is swept */
    CfBacklog backlogs[CF_SCAN_QUERIES];
    float waiting_uppers[MOST_WAITING];
    uint32_t waiting_rows[MOST_WAITING];
} Worker;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void sweep_for(Worker *worker, CfBacklog *backlogs, size_t count, size_t first,
                      size_t blocks) {
    const CfScan *scan = worker->scan;
    for (size_t i = 0; i < count; i++)
        cf_sweep_start(&worker->sweeps[i], &backlogs[i].list->query,
                       cf_shortlist_floor(backlogs[i].list));
    if (worker->joined)
        scan->kernel->sweep_joined(scan->table, first, blocks, worker->joined, worker->sweeps,
                                   count);
    else
        scan->kernel->sweep(scan->table, first, blocks, worker->sweeps, count);
    for (size_t i = 0; i < count; i++)
        cf_backlog_add(&backlogs[i], &worker->sweeps[i]);
}

static void scan_chunk(Worker *worker, size_t first, size_t blocks) {
    const CfScan *scan = worker->scan;
    if (worker->joined)
        scan->kernel->join(scan->table, first, blocks, worker->joined);
    for (size_t done = 0; done < scan->count; done += CF_SWEEP_QUERIES)
        sweep_for(worker, worker->backlogs + done, least(CF_SWEEP_QUERIES, scan->count - done),
                  first, blocks);
}

static size_t blocks_in(size_t bytes, size_t tile_bytes, const CfTable *table) {
    return (bytes - 1) / (table->groups * tile_bytes) + 1;
}

static void scan_stretch(Worker *worker, size_t first, size_t end) {
    _Static_assert(CHUNK_BYTES / sizeof(CfTile) <= CF_CHUNK_BLOCKS, "a sweep has room for a chunk");
    size_t chunk = blocks_in(CHUNK_BYTES, worker->joined ? sizeof(CfJoinedTile) : sizeof(CfTile),
                             worker->scan->table);
    for (; first < end; first += chunk)
        scan_chunk(worker, first, least(chunk, end - first));
}

/* Without the memory to join planes, a scan is only slower. */
static void start_worker(Worker *worker, const CfScan *scan) {
    worker->scan = scan;
    worker->joined = NULL;
    if (scan->kernel->join && scan->count >= LEAST_QUERIES_TO_JOIN)
        worker->joined = aligned_alloc(_Alignof(CfJoinedTile),
                                       CHUNK_BYTES + scan->table->groups * sizeof(CfJoinedTile));
    for (size_t i = 0; i < scan->count; i++) {
        size_t room = MOST_WAITING / scan->count;
        worker->backlogs[i] = (CfBacklog){
            .table = scan->table,
            .kernel = scan->kernel,
            .list = scan->lists[i],
            .refined = worker->joined,
            .waiting = {worker->waiting_uppers + i * room, worker->waiting_rows + i * room, 0},
            .room = room};
    }
}

void cf_scan_work(void *argument) {
    CfScan *scan = argument;
    size_t stretch = blocks_in(STRETCH_BYTES, sizeof(CfTile), scan->table);
    size_t start = scan->first_row / CF_BLOCK, blocks = (scan->end_row + CF_BLOCK - 1) / CF_BLOCK;
    size_t stretches = (blocks - start + stretch - 1) / stretch;
    Worker worker;
    start_worker(&worker, scan);
    for (size_t taken = scan->next++; taken < stretches; taken = scan->next++) {
        size_t first = start + (scan->backwards ? stretches - 1 - taken : taken) * stretch;
        scan_stretch(&worker, first, least(first + stretch, blocks));
    }
    for (size_t i = 0; i < scan->count; i++)
        cf_backlog_settle(&worker.backlogs[i]);
    free(worker.joined);
}
