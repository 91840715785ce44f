/* Range searches, for comparing every template with every other once.
 *
 * Each looks only at lower ids. Rows are appended in the order of their ids, so on average half of
 * the table is left out.
 *
 * The table is scanned from its end towards its start, and unlocked between slices. A removal moves
 * only the last row, and towards the start, so a row may be seen twice but is never missed. */
#include "core/runtime/search/index_private.h"

#include <math.h>

/* Of the coarse plane: a few milliseconds' work for a full batch. */
enum { SLICE_BYTES = 2 << 20 };

_Static_assert((int)CF_RANGE_BATCH <= (int)CF_SCAN_QUERIES, "a batch shares one scan");

/* Needs cf_shortlist_clear() even if it fails. */
static bool start_list(const CfRangeSearch *search, size_t dimension, CfShortlist *list) {
    bool started = cf_shortlist_init(list, search->values, dimension,
                                     cf_inverse_length(search->values, dimension), CF_RANGE_HITS);
    float least = INFINITY;
    for (size_t kind = 0; kind < CF_INDEX_KINDS; kind++)
        least = MIN(least, search->min_scores[kind]);
    list->range = search;
    list->floor = least;
    return started;
}

/* Scans the next slice below the row `end`, and returns where that slice begins. */
static size_t scan_slice(CfIndex *index, CfScan *scan, size_t end, int64_t id_limit) {
    pthread_rwlock_rdlock(&index->table_lock);
    const CfTable *table = &index->table;
    size_t slice = SLICE_BYTES / (table->groups * CF_GROUP_BYTES);
    end = MIN(end, table->count);
    while (end && table->rows[end - 1].id >= id_limit)
        end--;
    scan->first_row = (end - MIN(end, slice)) / CF_BLOCK * CF_BLOCK;
    scan->end_row = end;
    scan->next = 0;
    cf_scan_work(scan);
    pthread_rwlock_unlock(&index->table_lock);
    return scan->first_row;
}

bool cf_index_range_search(CfIndex *index, CfRangeSearch *searches, size_t count, GError **error) {
    CfShortlist lists[CF_RANGE_BATCH];
    CfScan scan = {.table = &index->table, .kernel = cf_chosen_kernel()};
    int64_t id_limit = INT64_MIN;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = start_list(&searches[i], index->dimension, &lists[i]);
        scan.lists[scan.count++] = &lists[i];
        id_limit = MAX(id_limit, searches[i].own.id);
    }
    for (size_t end = SIZE_MAX; ok && count && end;)
        end = scan_slice(index, &scan, end, id_limit);
    for (size_t i = 0; i < scan.count; i++) {
        searches[i].hit_count = cf_leaders_take(&lists[i].leaders, searches[i].hits);
        cf_shortlist_clear(&lists[i]);
    }
    return ok || cf_fail(error, CF_ERROR_NO_MEMORY, "no memory for a range search");
}
