/* Loops whose turns may run on several threads, in any order. Any thread may start one. */
#pragma once

#include "core/runtime/base/error.h"

/* Calls `work` once for each index below `count`, on this thread and on the spare cores as soon as
 * there are any, and returns when all are done. It costs about a microsecond, and may be nested. */
void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context);

/* The same for work that can fail. Returns the lowest index that did, with its error, or else
 * `count`. Later indices may or may not have been worked on. */
size_t cf_parallel_until_failure(size_t count,
                                 bool (*work)(size_t index, void *context, GError **error),
                                 void *context, GError **error);
