/* Threads take the table in stretches, and sweep a stretch in chunks. After each sweep, every
 * survivor is refined by one group, whose fine code was prefetched before that sweep. */
#include "core/search/scan.h"

enum { STRETCH_BYTES = 512 << 10, CHUNK_BYTES_PER_QUERY = 32 << 10 };

typedef struct {
    const CfScan *scan;
    bool warm; /* has swept a chunk */
    CfSweep sweeps[CF_SWEEP_QUERIES];
    CfSurvivor waiting[2 * CF_CHUNK];
    size_t waiting_count;
} Worker;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void measure(const CfScan *scan, const CfSurvivor *survivor) {
    CfShortlist *list = cf_shortlist_of_floor(survivor->floor);
    if (survivor->upper >= cf_shortlist_floor(list))
        cf_shortlist_offer(list, &scan->table->rows[survivor->row],
                           scan->kernel->measure(scan->table, &list->query, survivor->row));
}

static void add_waiting(Worker *worker, CfSurvivor survivor) {
    __builtin_prefetch(cf_table_fine(worker->scan->table, survivor.row, survivor.group->number));
    worker->waiting[worker->waiting_count++] = survivor;
}

static void refine_waiting(Worker *worker) {
    const CfScan *scan = worker->scan;
    size_t kept = scan->kernel->refine(scan->table, worker->waiting, worker->waiting_count);
    worker->waiting_count = 0;
    for (size_t i = 0; i < kept; i++)
        if (worker->waiting[i].group)
            add_waiting(worker, worker->waiting[i]);
        else
            measure(scan, &worker->waiting[i]);
}

static void refine_down_to(Worker *worker, size_t count) {
    while (worker->waiting_count > count)
        refine_waiting(worker);
}

/* The bits of up to 64 rows, from `start` in a chunk of `rows`. */
static uint64_t reached_bits(const CfSweep *sweep, size_t start, size_t rows) {
    const uint16_t *reached = &sweep->reached[start / CF_BLOCK];
    uint64_t bits = reached[0] | (uint64_t)reached[1] << 16 | (uint64_t)reached[2] << 32 |
                    (uint64_t)reached[3] << 48;
    return rows - start < 64 ? bits & (((uint64_t)1 << (rows - start)) - 1) : bits;
}

static void follow(Worker *worker, CfShortlist *list, size_t row, float upper) {
    const CfRow *entry = &worker->scan->table->rows[row];
    if (!list->filter.accepts || cf_filter_accepts(list->filter, entry->subject))
        add_waiting(worker, (CfSurvivor){list->query.first, upper, row, &list->floor});
}

/* Raises the floor early, by settling the best row of each lane before the others. */
static void start_with_best(Worker *worker, CfShortlist *list, CfSweep *sweep, size_t first_row,
                            size_t rows) {
    for (size_t lane = 0; lane < least(rows, CF_BLOCK); lane++) {
        size_t best = lane;
        float upper = sweep->uppers[lane];
        for (size_t place = lane; place < rows; place += CF_BLOCK) {
            best = sweep->uppers[place] > upper ? place : best;
            upper = sweep->uppers[place] > upper ? sweep->uppers[place] : upper;
        }
        sweep->reached[best / CF_BLOCK] &= ~(1U << lane);
        follow(worker, list, first_row + best, upper);
    }
    refine_down_to(worker, 0);
    float floor = cf_shortlist_floor(list);
    for (size_t block = 0; block * CF_BLOCK < rows; block++)
        sweep->reached[block] &= cf_reaching(sweep->uppers + block * CF_BLOCK, floor);
}

static void collect(Worker *worker, CfShortlist *list, CfSweep *sweep, size_t first_row,
                    size_t rows) {
    refine_down_to(worker, CF_CHUNK);
    if (!worker->warm)
        start_with_best(worker, list, sweep, first_row, rows);
    for (size_t start = 0; start < rows; start += 64)
        for (uint64_t bits = reached_bits(sweep, start, rows); bits; bits &= bits - 1) {
            size_t place = start + __builtin_ctzll(bits);
            follow(worker, list, first_row + place, sweep->uppers[place]);
        }
}

static void scan_chunk(Worker *worker, size_t first, size_t blocks) {
    const CfScan *scan = worker->scan;
    size_t rows = least(blocks * CF_BLOCK, scan->table->count - first * CF_BLOCK);
    for (size_t done = 0; done < scan->count; done += CF_SWEEP_QUERIES) {
        CfShortlist *const *lists = scan->lists + done;
        size_t count = least(CF_SWEEP_QUERIES, scan->count - done);
        for (size_t i = 0; i < count; i++) {
            worker->sweeps[i].query = &lists[i]->query;
            worker->sweeps[i].floor = cf_shortlist_floor(lists[i]);
        }
        scan->kernel->sweep(scan->table, first, blocks, worker->sweeps, count);
        refine_waiting(worker);
        for (size_t i = 0; i < count; i++)
            collect(worker, lists[i], &worker->sweeps[i], first * CF_BLOCK, rows);
    }
}

static size_t blocks_in(size_t bytes, const CfTable *table) {
    size_t block_bytes = table->groups * sizeof(CfTile);
    return (bytes + block_bytes - 1) / block_bytes;
}

static void scan_stretch(Worker *worker, size_t first, size_t end) {
    const CfScan *scan = worker->scan;
    size_t chunk =
        least(CF_CHUNK_BLOCKS, blocks_in(CHUNK_BYTES_PER_QUERY * scan->count, scan->table));
    while (first < end) {
        size_t blocks = least(worker->warm ? chunk : CF_CHUNK_BLOCKS, end - first);
        scan_chunk(worker, first, blocks);
        worker->warm = true;
        first += blocks;
    }
}

static void start_worker(Worker *worker, const CfScan *scan) {
    worker->scan = scan;
    worker->warm = false;
    worker->waiting_count = 0;
    for (size_t i = 0; i < CF_SWEEP_QUERIES; i++)
        memset(worker->sweeps[i].reached, 0, sizeof worker->sweeps[i].reached);
}

void cf_scan_work(void *argument) {
    CfScan *scan = argument;
    size_t stretch = blocks_in(STRETCH_BYTES, scan->table);
    size_t blocks = (scan->table->count + CF_BLOCK - 1) / CF_BLOCK;
    size_t stretches = (blocks + stretch - 1) / stretch;
    Worker worker;
    start_worker(&worker, scan);
    for (size_t taken = scan->next++; taken < stretches; taken = scan->next++) {
        size_t first = (scan->backwards ? stretches - 1 - taken : taken) * stretch;
        scan_stretch(&worker, first, least(first + stretch, blocks));
    }
    refine_down_to(&worker, 0);
}
