#pragma once

#include <stddef.h>

/* Calls `work` once for each index below `count`, on all cores, and returns when all are done.
 * It starts its own threads, so it suits long work and not a request. */
void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context);
