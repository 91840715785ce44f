/* From a shortlist to exact hits, with as few fetches as the bounds allow. */
#pragma once

#include "core/runtime/search/index.h"
#include "core/runtime/search/shortlist.h"

/* Fills in the search's hits. The ids that the source no longer has are appended to `absent`; the
 * floor may have rested on them, so the hits count only if there are none. */
bool cf_rescore(CfShortlist *list, CfSearch *search, size_t dimension, CfSource source,
                GArray *absent, GError **error);
