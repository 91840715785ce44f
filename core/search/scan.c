/* Threads take the table in stretches, and sweep a stretch in chunks. After each sweep, every
 * survivor is refined by one group, whose fine code was prefetched before that sweep. */
#include "core/search/scan.h"

#include <stdlib.h>

enum { STRETCH_BYTES = 512 << 10, CHUNK_BYTES_PER_QUERY = 32 << 10, JOINED_BYTES = 256 << 10 };
enum { WORD_ROWS = 64, MOST_WAITING = 512 };
enum { LEAST_QUERIES_TO_JOIN = 12 };

typedef struct {
    CfSweep sweeps[CF_SWEEP_QUERIES];
    const CfScan *scan;
    bool warm;            /* has swept a chunk */
    CfJoinedTile *joined; /* NULL where the coarse plane is swept */
    CfSurvivor waiting[MOST_WAITING];
    size_t waiting_count;
    uint16_t kept[MOST_WAITING]; /* places in `waiting`, listed without a branch */
} Worker;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void measure(const CfScan *scan, CfShortlist *list, size_t row, float upper) {
    if (upper >= cf_shortlist_floor(list))
        cf_shortlist_offer(list, &scan->table->rows[row],
                           scan->kernel->measure(scan->table, &list->query, row));
}

static void add_waiting(Worker *worker, CfSurvivor survivor) {
    __builtin_prefetch(cf_table_fine(worker->scan->table, survivor.row, survivor.group->number));
    worker->waiting[worker->waiting_count++] = survivor;
}

static void refine_waiting(Worker *worker) {
    const CfScan *scan = worker->scan;
    CfSurvivor *waiting = worker->waiting;
    uint16_t *kept = worker->kept;
    size_t count = 0;
    scan->kernel->refine(scan->table, waiting, worker->waiting_count);
    for (size_t i = 0; i < worker->waiting_count; i++) {
        kept[count] = i;
        count += waiting[i].upper >= cf_shortlist_floor(waiting[i].list);
    }
    worker->waiting_count = 0;
    for (size_t i = 0; i < count; i++) {
        CfSurvivor survivor = waiting[kept[i]];
        if (survivor.group)
            add_waiting(worker, survivor);
        else
            measure(scan, survivor.list, survivor.row, survivor.upper);
    }
}

static void refine_down_to(Worker *worker, size_t count) {
    while (worker->waiting_count > count)
        refine_waiting(worker);
}

static inline void follow(Worker *worker, CfShortlist *list, size_t row, float upper) {
    const CfRow *entry = &worker->scan->table->rows[row];
    if (list->filter.accepts && !cf_filter_accepts(list->filter, entry->subject))
        return;
    if (worker->joined)
        measure(worker->scan, list, row, upper);
    else
        add_waiting(worker, (CfSurvivor){list->query.first, upper, row, list});
}

static void find_best_blocks(const float *uppers, int32_t blocks, int32_t best[CF_BLOCK]) {
    float highest[CF_BLOCK];
    memcpy(highest, uppers, sizeof highest);
    memset(best, 0, CF_BLOCK * sizeof *best);
    for (int32_t block = 0; block < blocks; block++, uppers += CF_BLOCK)
#pragma omp simd
        for (size_t lane = 0; lane < CF_BLOCK; lane++) {
            best[lane] += (block - best[lane]) & -(uppers[lane] > highest[lane]);
            highest[lane] = uppers[lane] > highest[lane] ? uppers[lane] : highest[lane];
        }
}

/* Raises the floor early, by settling the best row of each lane before the others. */
static void start_with_best(Worker *worker, CfShortlist *list, CfSweep *sweep, size_t first_row,
                            size_t rows) {
    int32_t best[CF_BLOCK];
    find_best_blocks(sweep->uppers, rows / CF_BLOCK, best);
    refine_down_to(worker, 0);
    for (size_t lane = 0; lane < CF_BLOCK; lane++) {
        size_t place = best[lane] * CF_BLOCK + lane;
        sweep->reached[best[lane]] &= ~(1U << lane);
        follow(worker, list, first_row + place, sweep->uppers[place]);
    }
    refine_down_to(worker, 0);
    float floor = cf_shortlist_floor(list);
    for (size_t block = 0; block < rows / CF_BLOCK; block++)
        sweep->reached[block] &= cf_reaching(sweep->uppers + block * CF_BLOCK, floor);
}

/* The bits of up to WORD_ROWS rows, from `start` in a chunk of `rows`. */
static uint64_t reached_bits(const CfSweep *sweep, size_t start, size_t rows) {
    const uint16_t *reached = &sweep->reached[start / CF_BLOCK];
    uint64_t bits = reached[0] | (uint64_t)reached[1] << 16 | (uint64_t)reached[2] << 32 |
                    (uint64_t)reached[3] << 48;
    return rows - start < WORD_ROWS ? bits & (((uint64_t)1 << (rows - start)) - 1) : bits;
}

static void collect(Worker *worker, CfShortlist *list, CfSweep *sweep, size_t first_row,
                    size_t rows) {
    if (!worker->warm && rows >= CF_BLOCK)
        start_with_best(worker, list, sweep, first_row, rows);
    for (size_t start = 0; start < rows; start += WORD_ROWS) {
        refine_down_to(worker, MOST_WAITING - WORD_ROWS);
        for (uint64_t bits = reached_bits(sweep, start, rows); bits; bits &= bits - 1) {
            size_t place = start + __builtin_ctzll(bits);
            follow(worker, list, first_row + place, sweep->uppers[place]);
        }
    }
}

static void sweep_for(Worker *worker, CfShortlist *const *lists, size_t count, size_t first,
                      size_t blocks) {
    const CfScan *scan = worker->scan;
    for (size_t i = 0; i < count; i++) {
        worker->sweeps[i].query = &lists[i]->query;
        worker->sweeps[i].floor = cf_shortlist_floor(lists[i]);
    }
    if (worker->joined)
        scan->kernel->sweep_joined(scan->table, first, blocks, worker->joined, worker->sweeps,
                                   count);
    else
        scan->kernel->sweep(scan->table, first, blocks, worker->sweeps, count);
}

static void scan_chunk(Worker *worker, size_t first, size_t blocks) {
    const CfScan *scan = worker->scan;
    size_t rows = least(blocks * CF_BLOCK, scan->table->count - first * CF_BLOCK);
    if (worker->joined)
        scan->kernel->join(scan->table, first, blocks, worker->joined);
    for (size_t done = 0; done < scan->count; done += CF_SWEEP_QUERIES) {
        size_t count = least(CF_SWEEP_QUERIES, scan->count - done);
        sweep_for(worker, scan->lists + done, count, first, blocks);
        refine_waiting(worker);
        for (size_t i = 0; i < count; i++)
            collect(worker, scan->lists[done + i], &worker->sweeps[i], first * CF_BLOCK, rows);
    }
    worker->warm = true;
}

static size_t blocks_in(size_t bytes, size_t tile_bytes, const CfTable *table) {
    return (bytes - 1) / (table->groups * tile_bytes) + 1;
}

/* The first chunk is long, so that its best rows give a good floor. */
static size_t chunk_blocks(const Worker *worker) {
    const CfScan *scan = worker->scan;
    if (worker->joined)
        return blocks_in(JOINED_BYTES, sizeof(CfJoinedTile), scan->table);
    size_t usual = blocks_in(CHUNK_BYTES_PER_QUERY * scan->count, sizeof(CfTile), scan->table);
    return worker->warm ? least(usual, CF_CHUNK_BLOCKS) : CF_CHUNK_BLOCKS;
}

static void scan_stretch(Worker *worker, size_t first, size_t end) {
    for (size_t blocks; first < end; first += blocks) {
        blocks = least(chunk_blocks(worker), end - first);
        scan_chunk(worker, first, blocks);
    }
}

/* Without the memory to join planes, a scan is only slower. */
static void start_worker(Worker *worker, const CfScan *scan) {
    worker->scan = scan;
    worker->warm = false;
    worker->waiting_count = 0;
    worker->joined = NULL;
    if (scan->kernel->join && scan->count >= LEAST_QUERIES_TO_JOIN)
        worker->joined = aligned_alloc(_Alignof(CfJoinedTile),
                                       JOINED_BYTES + scan->table->groups * sizeof(CfJoinedTile));
    for (size_t i = 0; i < least(scan->count, CF_SWEEP_QUERIES); i++)
        memset(worker->sweeps[i].reached, 0, sizeof worker->sweeps[i].reached);
}

void cf_scan_work(void *argument) {
    CfScan *scan = argument;
    size_t stretch = blocks_in(STRETCH_BYTES, sizeof(CfTile), scan->table);
    size_t blocks = (scan->table->count + CF_BLOCK - 1) / CF_BLOCK;
    size_t stretches = (blocks + stretch - 1) / stretch;
    Worker worker;
    start_worker(&worker, scan);
    for (size_t taken = scan->next++; taken < stretches; taken = scan->next++) {
        size_t first = (scan->backwards ? stretches - 1 - taken : taken) * stretch;
        scan_stretch(&worker, first, least(first + stretch, blocks));
    }
    refine_down_to(&worker, 0);
    free(worker.joined);
}
