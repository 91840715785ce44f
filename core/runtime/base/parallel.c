#include "core/runtime/base/parallel.h"

#include "core/runtime/base/thread_pool.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    atomic_size_t next;
    size_t first, count;
    void (*work)(size_t index, void *context);
    void *context;
    pthread_t caller;
} Loop;

/* The caller always has the first, so that successive loops find their parts in the same caches. */
static void take_indices(void *argument) {
    Loop *loop = argument;
    size_t index = pthread_equal(pthread_self(), loop->caller) ? loop->first : loop->next++;
    for (; index < loop->count; index = loop->next++)
        loop->work(index, loop->context);
}

void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context) {
    for (size_t index = 0; index < count; index++) {
        size_t left = count - index, spare = left > 1 ? cf_spare_cores() : 0;
        if (spare) {
            Loop rest = {index + 1, index, count, work, context, pthread_self()};
            cf_run_on_threads(MIN(left, 1 + spare), take_indices, &rest);
            return;
        }
        work(index, context);
    }
}

typedef struct {
    bool (*work)(size_t index, void *context, GError **error);
    void *context;
    pthread_mutex_t lock; /* for writing these two */
    atomic_size_t first_failed;
    GError *error;
} Trial;

static void try_index(size_t index, void *argument) {
    Trial *trial = argument;
    g_autoptr(GError) error = NULL;
    if (index > trial->first_failed || trial->work(index, trial->context, &error))
        return;
    pthread_mutex_lock(&trial->lock);
    if (index < trial->first_failed) {
        trial->first_failed = index;
        g_clear_error(&trial->error);
        trial->error = g_steal_pointer(&error);
    }
    pthread_mutex_unlock(&trial->lock);
}

size_t cf_parallel_until_failure(size_t count,
                                 bool (*work)(size_t index, void *context, GError **error),
                                 void *context, GError **error) {
    Trial trial = {work, context, PTHREAD_MUTEX_INITIALIZER, count, NULL};
    cf_parallel_for(count, try_index, &trial);
    if (trial.error)
        g_propagate_error(error, trial.error);
    return trial.first_failed;
}
