#include "core/runtime/search/scan.h"

#include "core/runtime/search/pruner.h"

#include <stdlib.h>

/* Of the coarse plane, or for a joined chunk of both. Joining also streams the planes themselves
 * through the cache, so its chunks are smaller. */
enum { SEGMENT_BYTES = 512 << 10, CHUNK_BYTES = 256 << 10, JOINED_BYTES = 128 << 10 };
enum { TILES_AHEAD = 8 };
enum { MOST_DEFERRED = 16384 }; /* rows, for all of a scan's queries together */

/* Skipping groups widens a bound by at most this, which is under half of the coarse bound's own
 * width. That lets more rows through, so it must spare at least one group in this many. */
#define MOST_SKIPPED_MARGIN 0.05f
enum { LEAST_SKIPPED_SHARE = 4 };

/* The most that a group can add to a score, for any of the queries. */
static float most_from_group(const CfScan *scan, size_t group) {
    double longest = 0;
    for (size_t i = 0; i < scan->count; i++) {
        double length = scan->lists[i]->query.groups[group].length;
        longest = length > longest ? length : longest;
    }
    return (float)longest * scan->table->longest_groups[group];
}

/* Takes the weakest groups first, and always leaves one. */
static CfGroupSet choose_skipped(const CfScan *scan) {
    size_t groups = scan->table->groups, count = 0;
    if (groups > CF_GROUP_SET_SIZE)
        return 0;
    float most[CF_GROUP_SET_SIZE] = {0}, margin = 0;
    for (size_t g = 0; g < groups; g++)
        most[g] = most_from_group(scan, g);
    CfGroupSet skipped = 0;
    for (; count + 1 < groups; count++) {
        size_t weakest = 0;
        for (size_t g = 1; g < groups; g++)
            weakest = most[g] < most[weakest] ? g : weakest;
        margin += most[weakest];
        if (margin > MOST_SKIPPED_MARGIN)
            break;
        skipped |= (CfGroupSet)1 << weakest;
        most[weakest] = MOST_SKIPPED_MARGIN + 1;
    }
    return count * LEAST_SKIPPED_SHARE >= groups ? skipped : 0;
}

void cf_scan_start(CfScan *scan, size_t first_row, size_t end_row) {
    const CfScanner *scanner = scan->scanner;
    scan->first_block = first_row / CF_BLOCK;
    scan->end_block = (end_row + CF_BLOCK - 1) / CF_BLOCK;
    scan->skipped = choose_skipped(scan);
    scan->joins = scanner->join && scan->count >= scanner->least_queries_to_join;
    scan->next = 0;
    for (size_t i = 0; i < scan->count; i++) {
        cf_query_fit(&scan->lists[i]->query, scan->table, scan->skipped);
        if (scan->joins && scanner->prepare_bytes)
            scanner->prepare_bytes(&scan->lists[i]->query, scan->table);
    }
}

/* One thread's state. */
typedef struct {
    CfPass passes[CF_PASS_QUERIES];
    const CfScan *scan;
    CfChunk chunk;
    size_t chunk_blocks;
    CfPruner pruners[CF_SCAN_QUERIES];
    float deferred_uppers[MOST_DEFERRED];
    uint32_t deferred_rows[MOST_DEFERRED];
} Worker;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void make_passes(Worker *worker, CfPruner *pruners, size_t count) {
    const CfScanner *scanner = worker->scan->scanner;
    for (size_t i = 0; i < count; i++)
        cf_pass_start(&worker->passes[i], &pruners[i].list->query,
                      cf_shortlist_cutoff(pruners[i].list));
    if (worker->chunk.joined)
        scanner->byte_pass(&worker->chunk, worker->passes, count);
    else
        scanner->coarse_pass(&worker->chunk, worker->passes, count);
    for (size_t i = 0; i < count; i++)
        cf_pruner_add(&pruners[i], &worker->passes[i]);
}

static void scan_segment(Worker *worker, size_t first, size_t end) {
    const CfScan *scan = worker->scan;
    CfChunk *chunk = &worker->chunk;
    for (chunk->first = first; chunk->first < end; chunk->first += chunk->blocks) {
        chunk->blocks = least(worker->chunk_blocks, end - chunk->first);
        if (chunk->joined)
            scan->scanner->join(chunk);
        for (size_t done = 0; done < scan->count; done += CF_PASS_QUERIES) {
            size_t count = least(CF_PASS_QUERIES, scan->count - done);
            chunk->first_line_ahead = CF_LINES * done / scan->count;
            chunk->end_line_ahead = CF_LINES * (done + count) / scan->count;
            make_passes(worker, worker->pruners + done, count);
        }
    }
}

/* How many blocks it takes to read that many tiles. */
static size_t blocks_for(size_t tiles, const CfScan *scan) {
    return (tiles - 1) / (scan->table->groups - __builtin_popcountll(scan->skipped)) + 1;
}

/* Without the memory to join planes, a scan is only slower. */
static void start_worker(Worker *worker, const CfScan *scan) {
    _Static_assert(CHUNK_BYTES / sizeof(CfTile) <= CF_CHUNK_BLOCKS, "a pass has room for a chunk");
    worker->scan = scan;
    worker->chunk = (CfChunk){.table = scan->table,
                              .skipped = scan->skipped,
                              .blocks_ahead = blocks_for(TILES_AHEAD, scan)};
    worker->chunk_blocks = blocks_for(
        scan->joins ? JOINED_BYTES / sizeof(CfByteTile) : CHUNK_BYTES / sizeof(CfTile), scan);
    if (scan->joins)
        worker->chunk.joined = aligned_alloc(
            _Alignof(CfByteTile), worker->chunk_blocks * scan->table->groups * sizeof(CfByteTile));
    for (size_t i = 0; i < scan->count; i++) {
        size_t room = MOST_DEFERRED / scan->count;
        worker->pruners[i] = (CfPruner){
            .table = scan->table,
            .scanner = scan->scanner,
            .list = scan->lists[i],
            .refined = worker->chunk.joined,
            .deferred = {worker->deferred_uppers + i * room, worker->deferred_rows + i * room, 0},
            .room = room};
    }
}

void cf_scan_work(void *argument) {
    CfScan *scan = argument;
    size_t segment = blocks_for(SEGMENT_BYTES / sizeof(CfTile), scan);
    size_t segments = (scan->end_block - scan->first_block + segment - 1) / segment;
    Worker worker;
    start_worker(&worker, scan);
    for (size_t taken = scan->next++; taken < segments; taken = scan->next++) {
        size_t first =
            scan->first_block + (scan->backwards ? segments - 1 - taken : taken) * segment;
        scan_segment(&worker, first, least(first + segment, scan->end_block));
    }
    for (size_t i = 0; i < scan->count; i++)
        cf_pruner_finish(&worker.pruners[i]);
    free(worker.chunk.joined);
}
