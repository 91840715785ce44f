/* Threads that lend a hand with one caller's work. They belong to the process, and start when
 * first needed. */
#pragma once

#include "core/runtime/base/cores.h"

/* Calls `work` on this thread, and on up to `threads` - 1 helpers that wake before that call ends.
 * Returns when every call has. */
void cf_run_with_helpers(size_t threads, void (*work)(void *context), void *context);

/* Brackets work on other threads, such as a request's, so that helpers take no core from it. */
void cf_cores_claim(size_t count);
void cf_cores_release(size_t count);

/* The cores with no claim and no helper at work, and none while other programs crowd the machine.
 * The caller's own is never among them. */
size_t cf_spare_cores(void);
