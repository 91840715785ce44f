/* What a daemon's threads share about the model that is being switched to: its engine, which is
 * opened once for the whole switch, and how the work is going.
 *
 * Any thread may use it. `lock` is held while the engine is opened, and only the store's mutex is
 * taken under it. */
#pragma once

#include "server/gallery/engine.h"
#include "server/store/store.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    Store *store;
    const char *provider;

    pthread_mutex_t lock; /* guards the next two */
    Engine *engine;       /* or NULL */
    int64_t engine_row;   /* in `models`; 0 if that is not known yet */

    atomic_int_least64_t running; /* the row that crops are being embedded for, or 0 */
    atomic_size_t reembedded;     /* how many the reembedder has done since the start */
    int work_wanted;              /* an eventfd, by which the follower wakes the reembedder */
} NextModel;

/* It borrows the store and the provider. `work_wanted` is negative if that could not be made. */
void next_model_init(NextModel *next, Store *store, const char *provider);
void next_model_clear(NextModel *next);

/* The engine of a row of `models`. The caller unrefs it. */
Engine *next_model_open(NextModel *next, int64_t row, GError **error);

/* Keeps a reference to an engine that may soon be wanted; NULL lets go of the one that is kept. */
void next_model_keep(NextModel *next, Engine *engine);
