#include "core/runtime/search/range.h"

#include "core/runtime/base/error.h"
#include "core/runtime/search/options.h"
#include "core/runtime/search/scan.h"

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
    list->cutoff = least;
    return started;
}

/* Scans the next slice below the row `end`, and returns where that slice begins. */
static size_t scan_slice(CfSharedTable *shared, CfScan *scan, size_t end, int64_t id_limit) {
    pthread_rwlock_rdlock(&shared->lock);
    const CfTable *table = &shared->table;
    size_t slice = SLICE_BYTES / (table->groups * CF_GROUP_BYTES);
    end = MIN(end, table->count);
    while (end && table->rows[end - 1].id >= id_limit)
        end--;
    size_t first = (end - MIN(end, slice)) / CF_BLOCK * CF_BLOCK;
    cf_scan_start(scan, first, end);
    cf_scan_work(scan);
    pthread_rwlock_unlock(&shared->lock);
    return first;
}

bool cf_find_in_range(CfSharedTable *shared, CfRangeSearch *searches, size_t count,
                      GError **error) {
    CfShortlist lists[CF_RANGE_BATCH];
    CfScan scan = {.table = &shared->table, .scanner = cf_search_scanner()};
    int64_t id_limit = INT64_MIN;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = start_list(&searches[i], shared->dimension, &lists[i]);
        scan.lists[scan.count++] = &lists[i];
        id_limit = MAX(id_limit, searches[i].own.id);
    }
    for (size_t end = SIZE_MAX; ok && count && end;)
        end = scan_slice(shared, &scan, end, id_limit);
    for (size_t i = 0; i < scan.count; i++) {
        searches[i].hit_count = cf_top_k_take(&lists[i].top, searches[i].hits);
        cf_shortlist_clear(&lists[i]);
    }
    return ok || cf_fail(error, CF_ERROR_NO_MEMORY, "no memory for a range search");
}
