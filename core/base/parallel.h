#pragma once

#include <stddef.h>

/* Calls `work` once for each index below `count`, on this thread and the spare cores, and returns
 * when all are done. It costs about a microsecond, and may be nested. */
void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context);
