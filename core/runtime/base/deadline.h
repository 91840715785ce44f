/* When long work is to be given up. Whoever waits asks it several times a second, on any thread. */
#pragma once

#include "core/runtime/base/error.h"

enum { CF_DEADLINE_POLL_MICROSECONDS = 100000 };

/* With no `check`, never. Once `check` has failed, it goes on failing. */
typedef struct {
    bool (*check)(const void *context, GError **error);
    const void *context;
} CfDeadline;

static inline bool cf_deadline_check(CfDeadline deadline, GError **error) {
    return !deadline.check || deadline.check(deadline.context, error);
}
