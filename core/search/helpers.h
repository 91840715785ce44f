/* Threads that lend a hand with a scan. They belong to the process, and start when first needed. */
#pragma once

#include <stddef.h>

/* Calls `work` on this thread, and on up to `threads` - 1 helpers that are free before that call
 * ends. Returns when every call has. */
void cf_run_with_helpers(size_t threads, void (*work)(void *context), void *context);
