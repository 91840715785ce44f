/* Range search, for comparing every template with every other once.
 *
 * It is a scan whose cutoff starts at the minimum score. Each search looks only at lower ids, and
 * rows are appended in the order of their ids, so on average half of the table is left out.
 *
 * The table is scanned from its end towards its start, and unlocked between slices. A removal moves
 * only the last row, and towards the start, so a row may be seen twice but is never missed. */
#pragma once

#include "core/runtime/search/shared_table.h"

/* As cf_index_range_search(). */
bool cf_find_in_range(CfSharedTable *shared, CfRangeSearch *searches, size_t count, GError **error);
