/* The background work of a model switch: embedding the crops again, putting the new model in
 * force, and clearing the old vectors away. */
#include "server/gallery/private.h"
#include "server/gallery/reembed.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/postgres.h"
#include "server/store/vectors.h"

/* The last few are embedded inside the transaction that switches, so that none slips in between. */
enum { BATCH = 64, LAST_FEW = 16, RETRY_MILLISECONDS = 2000, NOTICE_SECONDS = 5 };

typedef struct {
    Service *service;
    /* Borrowed for one batch: the next model's row and engine, and an array of Reembedding. */
    int64_t model;
    Engine *engine;
    const GArray *batch;
    State state; /* as the last write left it */
    int64_t litter_seen;
    bool litter_in_use;
} Carrier;

static GArray *read_untried(Db *db, const Engine *next, double start_at, size_t limit) {
    GArray *items = reembeddings_new();
    store_query_untried(db, start_at, limit);
    while (db_next(db))
        reembeddings_add(items, next, db_integer(db, 0), db_text(db, 1), db_bytes(db, 2));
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
    state->litter = state->generation;
    state->generation = next_generation(state);
}

static void deliver(Txn *txn, void *context) {
    Carrier *carrier = context;
    if (switch_is_running(&txn->state, carrier->model)) {
        reembeddings_store(txn, carrier->batch, carrier->engine);
        if (store_count_untried(txn->db, LAST_FEW + 1) <= LAST_FEW) {
            g_autoptr(GArray) last = read_untried(txn->db, carrier->engine, 0, LAST_FEW);
            reembeddings_compute(last, carrier->engine);
            reembeddings_store(txn, last, carrier->engine);
            switch_or_stop(txn, carrier->engine->model->id);
        }
    }
    carrier->state = txn->state;
}

static bool carry_some(Carrier *carrier, GError **error) {
    Service *service = carrier->service;
    carrier->model = carrier->state.next_model;
    g_autoptr(Engine) engine = carrier->engine = next_engine_open(service, carrier->model, error);
    if (!engine)
        return false;
    Db *db = store_read(service->store, DB_READ);
    double start_at = store_is_shared(service->store) ? g_random_double() : 0;
    g_autoptr(GArray) batch = read_untried(db, carrier->engine, start_at, BATCH);
    if (!store_end_read(service->store, db, error))
        return false;
    reembeddings_compute(batch, carrier->engine);
    service->reembedded += batch->len;
    carrier->batch = batch;
    if (!service_write(service, deliver, carrier, NULL, error))
        return false;
    const char *name = carrier->engine->model->id;
    if (carrier->state.model == carrier->model)
        service_log(service, false,
                    "switched to model %s; a start with --model or a configuration that names the "
                    "old one will be refused",
                    name);
    else if (carrier->state.stopped)
        service_log(service, true,
                    "the switch to model %s has stopped: some templates cannot be carried over",
                    name);
    return true;
}

static void clear_litter(Txn *txn, void *context) {
    Carrier *carrier = context;
    txn->may_use_reserve = true;
    carrier->litter_in_use =
        store_is_shared(carrier->service->store) && postgres_is_anyone_loading(txn->db);
    if (!carrier->litter_in_use)
        store_clear_litter(txn);
    carrier->state = txn->state;
}

/* Other daemons go on searching the old vectors while they load the new, and need a moment to
 * notice the switch and say so. Nobody searches those of a switch that was given up. */
static bool must_spare_litter(Carrier *carrier) {
    const Service *service = carrier->service;
    const State *state = &carrier->state;
    if (!state->litter)
        carrier->litter_seen = 0;
    else if (!carrier->litter_seen)
        carrier->litter_seen = g_get_monotonic_time();
    int64_t notice = MIN(service->max_staleness, NOTICE_SECONDS * G_TIME_SPAN_SECOND);
    return state->litter && state->litter != next_generation(state) &&
           store_is_shared(service->store) &&
           g_get_monotonic_time() - carrier->litter_seen < notice;
}

static bool work(Carrier *carrier, GError **error) {
    Service *service = carrier->service;
    Db *db = store_read(service->store, DB_READ);
    carrier->state = store_state(db);
    carrier->litter_in_use = false;
    bool fine = store_end_read(service->store, db, error);
    while (fine && service_pause(service, 0)) {
        fine = service_adopt_model(service, carrier->state.last_change, error);
        if (!fine || carrier->litter_in_use || must_spare_litter(carrier))
            break;
        if (carrier->state.litter)
            fine = store_write(service->store, clear_litter, carrier, NULL, error);
        else if (switch_is_running(&carrier->state, carrier->state.next_model))
            fine = carry_some(carrier, error);
        else
            break;
    }
    return fine;
}

void *carry_switch(void *context) {
    Service *service = context;
    g_autofree char *problem = NULL;
    Carrier carrier = {.service = service};
    while (service_pause(service, problem ? RETRY_MILLISECONDS : 0) &&
           service_await(service, service->switch_wanted)) {
        g_autoptr(GError) error = NULL;
        work(&carrier, &error);
        if (!service->running_switch)
            next_engine_keep(service, NULL);
        service_log_once(service, "switching the model", error, &problem);
    }
    return NULL;
}
