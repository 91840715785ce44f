#include "core/base/parallel.h"

#include "core/base/helpers.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*work)(size_t index, void *context);
    void *context;
    pthread_t caller;
} Loop;

/* The caller always has index 0, so that successive loops find their parts in the same caches. */
static void take_indices(void *argument) {
    Loop *loop = argument;
    size_t index = pthread_equal(pthread_self(), loop->caller) ? 0 : loop->next++;
    for (; index < loop->count; index = loop->next++)
        loop->work(index, loop->context);
}

void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context) {
    Loop loop = {1, count, work, context, pthread_self()};
    size_t threads = 1 + cf_spare_cores();
    cf_run_with_helpers(MIN(count, threads), take_indices, &loop);
}
