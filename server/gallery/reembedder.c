#include "server/gallery/reembedder.h"

#include "server/gallery/reembed.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/postgres.h"
#include "server/store/vectors.h"

/* The last few are embedded inside the transaction that switches, so that none slips in between. */
enum { BATCH = 64, LAST_FEW = 16, NOTICE_SECONDS = 5 };

struct Reembedder {
    Store *store;
    Follower *follower;
    NextModel *next;
    int64_t max_staleness;
    Background background;

    /* Borrowed for one batch: the next model's row and engine, and an array of Reembedding. */
    int64_t model;
    Engine *engine;
    const GArray *batch;
    State state;         /* as the last write left it */
    int64_t stale_since; /* when a stale generation was first seen; monotonic */
    bool stale_in_use;   /* another daemon still searches it */
};

static GArray *read_untried(Db *db, const Engine *next, double start_at, size_t limit) {
    GArray *items = reembeddings_new();
    store_query_untried(db, start_at, limit);
    for (UntriedRow row; store_next_untried(db, &row);)
        reembeddings_add(items, next, row.template, row.modality,
                         row.crop.data ? g_bytes_new(row.crop.data, row.crop.size) : NULL);
    return items;
}

/* Once every template has been tried. */
static void switch_or_stop(Txn *txn, const char *name) {
    State *state = &txn->state;
    size_t pending = 0, obstacles = 0;
    store_count_pending(txn->db, &pending, &obstacles);
    state->stopped = pending > 0;
    store_log_catalog_change(txn);
    if (state->stopped)
        return;
    store_retire_model(txn->db, state->model, true);
    state->model = state->next_model;
    state->next_model = 0;
    g_strlcpy(state->model_name, name, sizeof state->model_name);
    state->stale_generation = state->generation;
    state->generation = next_generation(state);
}

static void store_batch(Txn *txn, void *context) {
    Reembedder *reembedder = context;
    if (switch_is_running(&txn->state, reembedder->model)) {
        reembeddings_store(txn, reembedder->batch, reembedder->engine);
        if (store_count_untried(txn->db, LAST_FEW + 1) <= LAST_FEW) {
            g_autoptr(GArray) last = read_untried(txn->db, reembedder->engine, 0, LAST_FEW);
            reembeddings_compute(last, reembedder->engine);
            reembeddings_store(txn, last, reembedder->engine);
            switch_or_stop(txn, reembedder->engine->model->id);
        }
    }
    reembedder->state = txn->state;
}

static bool reembed_batch(Reembedder *reembedder, GError **error) {
    reembedder->model = reembedder->state.next_model;
    g_autoptr(Engine) engine = reembedder->engine =
        next_model_open(reembedder->next, reembedder->model, error);
    if (!engine)
        return false;
    Db *db = store_read(reembedder->store, DB_READ);
    double start_at = store_is_shared(reembedder->store) ? g_random_double() : 0;
    g_autoptr(GArray) batch = read_untried(db, reembedder->engine, start_at, BATCH);
    if (!store_end_read(reembedder->store, db, error))
        return false;
    reembeddings_compute(batch, reembedder->engine);
    reembedder->next->reembedded += batch->len;
    reembedder->batch = batch;
    if (!follower_write(reembedder->follower, store_batch, reembedder, NULL, error))
        return false;
    const char *name = reembedder->engine->model->id;
    if (reembedder->state.model == reembedder->model)
        background_log(
            reembedder->background.log, false,
            "switched to model %s; a start with --model or a configuration that names the "
            "old one will be refused",
            name);
    else if (reembedder->state.stopped)
        background_log(reembedder->background.log, true,
                       "the switch to model %s has stopped: some templates cannot be carried over",
                       name);
    return true;
}

static void collect_garbage(Txn *txn, void *context) {
    Reembedder *reembedder = context;
    txn->may_use_reserve = true;
    reembedder->stale_in_use =
        store_is_shared(reembedder->store) && postgres_is_anyone_loading(txn->db);
    if (!reembedder->stale_in_use)
        store_delete_stale_vectors(txn);
    reembedder->state = txn->state;
}

/* Other daemons go on searching the old vectors while they load the new, and need a moment to
 * notice the switch and say so. Nobody searches those of a switch that was given up. */
static bool must_keep_stale(Reembedder *reembedder) {
    const State *state = &reembedder->state;
    if (!state->stale_generation)
        reembedder->stale_since = 0;
    else if (!reembedder->stale_since)
        reembedder->stale_since = g_get_monotonic_time();
    int64_t notice = MIN(reembedder->max_staleness, NOTICE_SECONDS * G_TIME_SPAN_SECOND);
    return state->stale_generation && state->stale_generation != next_generation(state) &&
           store_is_shared(reembedder->store) &&
           g_get_monotonic_time() - reembedder->stale_since < notice;
}

static bool work(Reembedder *reembedder, GError **error) {
    Db *db = store_read(reembedder->store, DB_READ);
    reembedder->state = store_state(db);
    reembedder->stale_in_use = false;
    bool fine = store_end_read(reembedder->store, db, error);
    while (fine && background_pause(&reembedder->background, 0)) {
        fine = follower_adopt_model(reembedder->follower, reembedder->state.last_change, error);
        if (!fine || reembedder->stale_in_use || must_keep_stale(reembedder))
            break;
        if (reembedder->state.stale_generation)
            fine = store_write(reembedder->store, collect_garbage, reembedder, NULL, error);
        else if (switch_is_running(&reembedder->state, reembedder->state.next_model))
            fine = reembed_batch(reembedder, error);
        else
            break;
    }
    return fine;
}

static void *run(void *context) {
    Reembedder *reembedder = context;
    while (background_await(&reembedder->background, reembedder->next->work_wanted)) {
        g_autoptr(GError) error = NULL;
        work(reembedder, &error);
        if (!reembedder->next->running)
            next_model_keep(reembedder->next, NULL);
        background_report(&reembedder->background, "switching the model", error);
    }
    return NULL;
}

Reembedder *reembedder_new(Store *store, Follower *follower, NextModel *next, int64_t max_staleness,
                           Background background) {
    return g_memdup2(&(Reembedder){store, follower, next, max_staleness, background},
                     sizeof(Reembedder));
}

bool reembedder_start(Reembedder *reembedder, GError **error) {
    return background_start(&reembedder->background, "reembedder", run, reembedder, error);
}

void reembedder_free(Reembedder *reembedder) {
    background_join(&reembedder->background);
    g_free(reembedder);
}
