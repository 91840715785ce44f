#include "core/base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*work)(size_t index, void *context);
    void *context;
} Loop;

static void *take_indices(void *argument) {
    Loop *loop = argument;
    for (size_t index = loop->next++; index < loop->count; index = loop->next++)
        loop->work(index, loop->context);
    return NULL;
}

void cf_parallel_for(size_t count, void (*work)(size_t index, void *context), void *context) {
    Loop loop = {.count = count, .work = work, .context = context};
    size_t wanted = MIN(count, g_get_num_processors());
    g_autofree pthread_t *threads = g_new(pthread_t, wanted);
    size_t started = 0;
    while (started + 1 < wanted && !pthread_create(&threads[started], NULL, take_indices, &loop))
        started++;
    take_indices(&loop);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
