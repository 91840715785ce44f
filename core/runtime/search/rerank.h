/* Re-ranking: from a shortlist to exact hits, with as few fetches as the bounds allow.
 *
 * Candidates are fetched in order of falling upper bound. The first round takes k of them, and the
 * k-th best exact score then rules out every candidate whose bound is below it. Exact copies of a
 * vector are fetched once. It runs on the searching thread, with no lock held. */
#pragma once

#include "core/runtime/search/request.h"
#include "core/runtime/search/shortlist.h"

/* Fills in the search's hits. The ids that the source no longer has are appended to `absent`; the
 * cutoff may have rested on them, so the hits count only if there are none. */
bool cf_rerank(CfShortlist *list, CfSearch *search, size_t dimension, CfSource source,
               GArray *absent, GError **error);
