#include "core/runtime/search/nearest.h"

#include "core/runtime/search/rerank.h"
#include "core/runtime/search/scan.h"

enum { MOST_REPEATS = 16 };

/* Needs cf_shortlist_clear() even if it fails. */
static bool start_list(CfSharedTable *shared, const CfSearch *search, CfShortlist *list,
                       GError **error) {
    double inverse_length = cf_inverse_length(search->values, shared->dimension);
    size_t top_k = MAX(1, search->top_k);
    if (!cf_shortlist_init(list, search->values, shared->dimension, inverse_length, top_k))
        return cf_fail(error, CF_ERROR_NO_MEMORY, "no memory to search for %zu subjects", top_k);
    list->filter = search->filter;
    return true;
}

static bool search_without(CfSharedTable *shared, CfSearch *search, CfSource source, GArray *absent,
                           GError **error) {
    CfShortlist list;
    bool ok = start_list(shared, search, &list, error);
    if (ok) {
        g_array_sort(absent, cf_compare_ids);
        list.absent = (const int64_t *)absent->data;
        list.absent_count = absent->len;
        cf_shared_table_scan(shared, &list, 1);
        ok = cf_rerank(&list, search, shared->dimension, source, absent, error);
    }
    cf_shortlist_clear(&list);
    return ok;
}

static bool finish_search(CfSharedTable *shared, CfSearch *search, CfShortlist *list,
                          CfSource source, GError **error) {
    if (!search->top_k)
        return true;
    g_autoptr(GArray) absent = g_array_new(false, false, sizeof(int64_t));
    bool ok = cf_rerank(list, search, shared->dimension, source, absent, error);
    for (size_t known = 0, repeats = 0; ok && absent->len > known; repeats++) {
        if (repeats == MOST_REPEATS)
            return cf_fail(error, CF_ERROR_UNAVAILABLE,
                           "the best templates kept being deleted during the search; try again");
        known = absent->len;
        ok = search_without(shared, search, source, absent, error);
    }
    return ok;
}

static bool search_together(CfSharedTable *shared, CfSearch *searches, size_t count,
                            CfSource source, GError **error) {
    CfShortlist lists[CF_SCAN_QUERIES];
    size_t started = 0;
    bool ok = true;
    for (; ok && started < count; started++)
        ok = start_list(shared, &searches[started], &lists[started], error);
    if (ok)
        cf_shared_table_scan(shared, lists, count);
    for (size_t i = 0; i < started; i++) {
        ok = ok && finish_search(shared, &searches[i], &lists[i], source, error);
        cf_shortlist_clear(&lists[i]);
    }
    return ok;
}

bool cf_find_nearest(CfSharedTable *shared, CfSearch *searches, size_t count, CfSource source,
                     GError **error) {
    for (size_t i = 0; i < count; i++) {
        searches[i].hit_count = 0;
        if (cf_inverse_length(searches[i].values, shared->dimension) == 0)
            return cf_fail(error, CF_ERROR_INVALID,
                           "the embedding is all zero, or has a value that is not finite");
    }
    for (size_t done = 0; done < count; done += CF_SCAN_QUERIES)
        if (!search_together(shared, searches + done, MIN(CF_SCAN_QUERIES, count - done), source,
                             error))
            return false;
    return true;
}
