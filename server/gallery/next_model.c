#include "server/gallery/next_model.h"

#include "server/store/catalog.h"

#include <sys/eventfd.h>
#include <unistd.h>

void next_model_init(NextModel *next, Store *store, const char *provider) {
    *next = (NextModel){store, provider, PTHREAD_MUTEX_INITIALIZER,
                        .work_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
}

void next_model_clear(NextModel *next) {
    engine_unref(next->engine);
    close(next->work_wanted);
    pthread_mutex_destroy(&next->lock);
}

/* With the lock held. */
static bool open_row(NextModel *next, int64_t row, GError **error) {
    Db *db = store_read(next->store, DB_READ);
    g_autoptr(GBytes) file = store_model_file(db, row);
    if (!store_end_read(next->store, db, error))
        return false;
    if (!next->engine || !engine_is_of(next->engine, file)) {
        engine_unref(next->engine);
        next->engine = engine_open(file, next->provider, error);
    }
    next->engine_row = next->engine ? row : 0;
    return next->engine;
}

Engine *next_model_open(NextModel *next, int64_t row, GError **error) {
    pthread_mutex_lock(&next->lock);
    bool open = next->engine_row == row || open_row(next, row, error);
    Engine *engine = open ? engine_ref(next->engine) : NULL;
    pthread_mutex_unlock(&next->lock);
    return engine;
}

void next_model_keep(NextModel *next, Engine *engine) {
    pthread_mutex_lock(&next->lock);
    Engine *former = next->engine;
    next->engine = engine ? engine_ref(engine) : NULL;
    next->engine_row = 0;
    pthread_mutex_unlock(&next->lock);
    engine_unref(former);
}
