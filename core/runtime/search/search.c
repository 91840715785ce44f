#include "core/runtime/search/index_private.h"
#include "core/runtime/search/rescore.h"

enum { MOST_REPEATS = 16 };

/* Needs cf_shortlist_clear() even if it fails. */
static bool start_list(CfIndex *index, const CfSearch *search, CfShortlist *list, GError **error) {
    double inverse_length = cf_inverse_length(search->values, index->dimension);
    size_t top_k = MAX(1, search->top_k);
    if (!cf_shortlist_init(list, search->values, index->dimension, inverse_length, top_k))
        return cf_fail(error, CF_ERROR_NO_MEMORY, "no memory to search for %zu subjects", top_k);
    list->filter = search->filter;
    return true;
}

static bool search_without(CfIndex *index, CfSearch *search, CfSource source, GArray *absent,
                           GError **error) {
    CfShortlist list;
    bool ok = start_list(index, search, &list, error);
    if (ok) {
        g_array_sort(absent, cf_compare_ids);
        list.absent = (const int64_t *)absent->data;
        list.absent_count = absent->len;
        cf_index_scan(index, &list, 1);
        ok = cf_rescore(&list, search, index->dimension, source, absent, error);
    }
    cf_shortlist_clear(&list);
    return ok;
}

/* A template can be deleted between the scan and the fetch; the search is then made again. */
static bool finish_search(CfIndex *index, CfSearch *search, CfShortlist *list, CfSource source,
                          GError **error) {
    if (!search->top_k)
        return true;
    g_autoptr(GArray) absent = g_array_new(false, false, sizeof(int64_t));
    bool ok = cf_rescore(list, search, index->dimension, source, absent, error);
    for (size_t known = 0, repeats = 0; ok && absent->len > known; repeats++) {
        if (repeats == MOST_REPEATS)
            return cf_fail(error, CF_ERROR_UNAVAILABLE,
                           "the best templates kept being deleted during the search; try again");
        known = absent->len;
        ok = search_without(index, search, source, absent, error);
    }
    return ok;
}

static bool search_together(CfIndex *index, CfSearch *searches, size_t count, CfSource source,
                            GError **error) {
    CfShortlist lists[CF_SCAN_QUERIES];
    size_t started = 0;
    bool ok = true;
    for (; ok && started < count; started++)
        ok = start_list(index, &searches[started], &lists[started], error);
    if (ok)
        cf_index_scan(index, lists, count);
    for (size_t i = 0; i < started; i++) {
        ok = ok && finish_search(index, &searches[i], &lists[i], source, error);
        cf_shortlist_clear(&lists[i]);
    }
    return ok;
}

bool cf_index_search(CfIndex *index, CfSearch *searches, size_t count, CfSource source,
                     GError **error) {
    for (size_t i = 0; i < count; i++) {
        searches[i].hit_count = 0;
        if (cf_inverse_length(searches[i].values, index->dimension) == 0)
            return cf_fail(error, CF_ERROR_INVALID,
                           "the embedding is all zero, or has a value that is not finite");
    }
    for (size_t done = 0; done < count; done += CF_SCAN_QUERIES)
        if (!search_together(index, searches + done, MIN(CF_SCAN_QUERIES, count - done), source,
                             error))
            return false;
    return true;
}
