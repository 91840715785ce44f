/* The templates that may be among one query's best, gathered by any number of threads.
 *
 * Once k subjects each have a template whose lower bound is f or more, no template whose upper
 * bound is below f can be in the top k, not even by a tie. That f is the cutoff.
 *
 * The threads of a scan offer rows under the shortlist's own lock, inside the table's read lock.
 * They read the cutoff without it: the cutoff only rises, so an old value merely prunes less.
 * Before and after the scan, the shortlist belongs to the searching thread. */
#pragma once

#include "core/runtime/search/query.h"
#include "core/runtime/search/table.h"
#include "core/runtime/search/top_k.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int64_t id, subject;
    uint64_t fingerprint;
    CfBounds bounds;
} CfCandidate;

typedef struct CfShortlist {
    CfQuery query;
    /* These are borrowed, and set before the scan: */
    CfFilter filter;
    const int64_t *absent; /* ids to pass over, ascending */
    size_t absent_count;
    const CfRangeSearch *range; /* NULL in a top-k search */

    _Atomic float cutoff;
    bool out_of_memory;
    pthread_mutex_t lock; /* for writing those two, and for what follows */
    CfTopK top;           /* by lower bound */
    CfCandidate *candidates;
    size_t count, capacity;
} CfShortlist;

/* `top_k` is 1 or more, and `inverse_length` as for cf_query_init(). Fails only for lack of memory,
 * and needs cf_shortlist_clear() even then. */
bool cf_shortlist_init(CfShortlist *list, const float *values, size_t dimension,
                       double inverse_length, size_t top_k);
void cf_shortlist_clear(CfShortlist *list);

static inline float cf_shortlist_cutoff(const CfShortlist *list) {
    return atomic_load_explicit(&list->cutoff, memory_order_relaxed);
}

/* Whether a row with that upper bound is one that the search looks for. */
static inline bool cf_shortlist_wants(const CfShortlist *list, const CfRow *row, float upper) {
    const CfRangeSearch *range = list->range;
    if (range)
        return row->id < range->own.id && row->subject != range->own.subject &&
               upper >= range->min_scores[row->kind];
    return !cf_filter_skips(list->filter, row->kind) &&
           cf_filter_accepts(list->filter, row->subject);
}

void cf_shortlist_offer(CfShortlist *list, const CfRow *row, CfBounds bounds);

/* Drops the candidates that the cutoff has passed, and orders the rest by falling upper bound, with
 * exact copies side by side. */
void cf_shortlist_finish(CfShortlist *list);

bool cf_candidates_are_copies(const CfCandidate *a, const CfCandidate *b);

/* For qsort() and bsearch() on int64_t. */
int cf_compare_ids(const void *a, const void *b);
