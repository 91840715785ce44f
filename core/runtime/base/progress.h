/* The library never prints: long work tells its caller how far it is. */
#pragma once

#include <stddef.h>

typedef struct {
    /* May be called from several threads at once. */
    void (*report)(const char *stage, size_t done, size_t total, void *context);
    void *context;
} CfProgress;

/* `progress` may be NULL. */
static inline void cf_progress(const CfProgress *progress, const char *stage, size_t done,
                               size_t total) {
    if (progress)
        progress->report(stage, done, total, progress->context);
}
