/* Top-k search: a scan fills a shortlist for each query, and re-ranking makes it exact.
 *
 * No lock is held between the two, so a template may be deleted meanwhile. The cutoff may have
 * rested on it, and that search is then made again without it. */
#pragma once

#include "core/runtime/search/request.h"
#include "core/runtime/search/shared_table.h"

/* As cf_index_search(). */
bool cf_find_nearest(CfSharedTable *shared, CfSearch *searches, size_t count, CfSource source,
                     GError **error);
