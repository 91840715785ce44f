/* Which subjects pass a filter. Metadata is not held in memory, so the answer comes from the
 * database as a bitmap. The filters in use are remembered, and after a write only the subjects that
 * it touched are looked at again. */
#pragma once

#include "core/runtime/search/index.h"
#include "server/store/store.h"

typedef struct FilterCache FilterCache;

FilterCache *filter_cache_new(void);
void filter_cache_free(FilterCache *cache);

/* Call it once the index has a change to the subject's metadata or templates. */
void filter_cache_touch(FilterCache *cache, int64_t gallery, int64_t subject);
void filter_cache_clear(FilterCache *cache);

typedef struct Selection Selection;

/* `conditions` are from conditions_parse(); there is at least one. */
Selection *filter_select(FilterCache *cache, Store *store, int64_t gallery, CfIndex *index,
                         const GPtrArray *conditions, GError **error);
void selection_unref(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_unref)

CfFilter selection_filter(const Selection *selection);

/* As cf_index_count(), without its pass over the index. */
size_t selection_count(const Selection *selection, size_t counts[CF_INDEX_KINDS]);
