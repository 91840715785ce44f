/* The process's pool of helper threads, which share one caller's work while cores are idle. They
 * start when first needed. Any thread may enter; a mutex inside guards the list of idle helpers,
 * and is never held during work. */
#pragma once

#include "core/runtime/base/cores.h"

/* Calls `work` on this thread, and on up to `threads` - 1 helpers that wake before that call ends.
 * Returns when every call has. */
void cf_run_on_threads(size_t threads, void (*work)(void *context), void *context);

/* Brackets work on other threads, such as a request's, so that helpers take no core from it. */
void cf_cores_claim(size_t count);
void cf_cores_release(size_t count);

/* The cores with no claim and no helper at work, and none while other programs crowd the machine.
 * The caller's own is never among them. */
size_t cf_spare_cores(void);
