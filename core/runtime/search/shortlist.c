#include "core/runtime/search/shortlist.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

/* A range search whose list is full takes only what may be better by this much. That exceeds the
 * width of the 8-bit bounds, so a gallery of copies is pruned like any other. */
#define RANGE_TOLERANCE 0.05f

bool cf_shortlist_init(CfShortlist *list, const float *values, size_t dimension,
                       double inverse_length, size_t top_k) {
    *list = (CfShortlist){.cutoff = -INFINITY, .lock = PTHREAD_MUTEX_INITIALIZER};
    list->capacity = FIRST_CAPACITY;
    list->candidates = malloc(list->capacity * sizeof(CfCandidate));
    return list->candidates && cf_top_k_init(&list->top, top_k) &&
           cf_query_init(&list->query, values, dimension, inverse_length);
}

void cf_shortlist_clear(CfShortlist *list) {
    cf_query_clear(&list->query);
    cf_top_k_clear(&list->top);
    free(list->candidates);
    pthread_mutex_destroy(&list->lock);
}

int cf_compare_ids(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void drop_passed(CfShortlist *list) {
    float cutoff = cf_shortlist_cutoff(list);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->candidates[kept] = list->candidates[i];
        kept += list->candidates[i].bounds.upper >= cutoff;
    }
    list->count = kept;
}

static bool make_room(CfShortlist *list) {
    drop_passed(list);
    if (list->count <= list->capacity / 2)
        return true;
    CfCandidate *grown = reallocarray(list->candidates, 2 * list->capacity, sizeof *grown);
    if (!grown)
        return false;
    list->candidates = grown;
    list->capacity *= 2;
    return true;
}

static void admit(CfShortlist *list, const CfRow *row, CfBounds bounds) {
    if (list->count == list->capacity && !make_room(list)) {
        list->out_of_memory = true;
        return;
    }
    list->candidates[list->count++] =
        (CfCandidate){row->id, row->subject, row->fingerprint, bounds};
    cf_top_k_offer(&list->top, (CfHit){row->subject, row->id, bounds.lower});
    atomic_store_explicit(&list->cutoff, cf_top_k_cutoff(&list->top), memory_order_relaxed);
}

static void admit_in_range(CfShortlist *list, const CfRow *row, CfBounds bounds) {
    if (!cf_shortlist_wants(list, row, bounds.upper))
        return;
    cf_top_k_offer(&list->top, (CfHit){row->subject, row->id, bounds.lower});
    list->cutoff = fmaxf(list->cutoff, cf_top_k_cutoff(&list->top) + RANGE_TOLERANCE);
}

void cf_shortlist_offer(CfShortlist *list, const CfRow *row, CfBounds bounds) {
    if (list->absent_count &&
        bsearch(&row->id, list->absent, list->absent_count, sizeof row->id, cf_compare_ids))
        return;
    pthread_mutex_lock(&list->lock);
    if (list->range)
        admit_in_range(list, row, bounds);
    else if (!list->out_of_memory && bounds.upper >= cf_top_k_cutoff_for(&list->top, row->subject))
        admit(list, row, bounds);
    pthread_mutex_unlock(&list->lock);
}

static int compare_candidates(const void *a, const void *b) {
    const CfCandidate *first = a, *second = b;
    if (first->bounds.upper != second->bounds.upper)
        return first->bounds.upper > second->bounds.upper ? -1 : 1;
    return (first->fingerprint > second->fingerprint) - (first->fingerprint < second->fingerprint);
}

bool cf_candidates_are_copies(const CfCandidate *a, const CfCandidate *b) {
    return compare_candidates(a, b) == 0 && a->bounds.lower == b->bounds.lower;
}

void cf_shortlist_finish(CfShortlist *list) {
    drop_passed(list);
    qsort(list->candidates, list->count, sizeof(CfCandidate), compare_candidates);
}
