/* A top-k search as its caller states it. The caller owns all that these point to. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/search/entry.h"

/* Where the float32 values are kept. `fetch` copies those of ids[i] to values + i * dimension and
 * sets found[i], which starts false; a template deleted meanwhile is just left out. It runs on the
 * searching thread with no lock held: about twice a search, for some 2 * top_k templates in all. */
typedef struct {
    bool (*fetch)(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  GError **error);
    void *context;
} CfSource;

typedef struct {
    const float *values; /* of any length but zero */
    size_t top_k;
    CfFilter filter;
    CfHit *hits;      /* room for top_k; filled best first, equal scores by lower subject */
    size_t hit_count; /* set by the search */
} CfSearch;
