/* Brings a view's indexes up to date with the database. Each step can be repeated. */
#pragma once

#include "server/gallery/filter.h"
#include "server/gallery/view.h"

/* Inside a snapshot: adds the templates after the id `*loaded`, and advances it. `filters`, which
 * may be NULL, is told of their subjects. */
void indexes_add_new(Db *db, const State *state, const View *view, FilterCache *filters,
                     int64_t *loaded);

/* Repeats the removals, moves and merges in an array of Changes. */
void indexes_apply(const View *view, FilterCache *filters, const GArray *log);
