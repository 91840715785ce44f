/* The background work of a model switch: embedding the crops again, putting the new model in
 * force, and clearing the old vectors away. */
#include "core/base/parallel.h"
#include "server/gallery/crop.h"
#include "server/gallery/private.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/vectors.h"

#include <poll.h>
#include <sys/eventfd.h>

/* The last few are embedded inside the transaction that switches: a steady stream of enrolments
 * could otherwise put that off for ever. */
enum { BATCH = 64, LAST_FEW = 16, RETRY_MILLISECONDS = 2000 };

/* One template on its way to the next model. */
typedef struct {
    int64_t template;
    GBytes *crop;
    int modality;
    float *embedding;
    void *code;
    GError *obstacle;
} Load;

typedef struct {
    Service *service;
    int64_t model; /* the row that `engine` is of */
    Engine *engine;
    Load loads[BATCH];
    size_t count;
    State state; /* as the last write left it */
    int64_t litter_seen;
} Carrier;

static void unload(Carrier *carrier) {
    for (Load *load = carrier->loads; load < carrier->loads + carrier->count; load++) {
        g_clear_pointer(&load->crop, g_bytes_unref);
        g_clear_pointer(&load->embedding, g_free);
        g_clear_pointer(&load->code, g_free);
        g_clear_error(&load->obstacle);
    }
    carrier->count = 0;
}

static void pick_up(Db *db, Carrier *carrier, double start_at, size_t limit) {
    unload(carrier);
    store_query_untried(db, start_at, limit);
    while (db_next(db)) {
        Load *load = &carrier->loads[carrier->count++];
        load->template = db_integer(db, 0);
        load->modality = cf_model_modality(carrier->engine->model, db_text(db, 1), &load->obstacle);
        load->crop = db_bytes(db, 2);
    }
}

static void embed(size_t index, void *context) {
    Carrier *carrier = context;
    Load *load = &carrier->loads[index];
    const CfModel *model = carrier->engine->model;
    if (load->obstacle)
        return;
    load->embedding = g_new(float, model->dimension);
    load->code = g_malloc(cf_code_size(model->dimension));
    if (!load->crop)
        cf_set_error(&load->obstacle, CF_ERROR_NOT_FOUND,
                     "it has no crop: it came as an embedding, or its gallery keeps none");
    else if (crop_embed(load->crop, model, carrier->engine->extractor, load->modality,
                        load->embedding, &load->obstacle) &&
             !cf_code_encode(load->embedding, model->dimension, load->code))
        cf_set_error(&load->obstacle, CF_ERROR_NUMERIC, "the new model gives it no embedding");
}

/* A template may have been erased, moved or carried by another daemon meanwhile. */
static void put_down(Txn *txn, const Carrier *carrier) {
    size_t dimension = carrier->engine->model->dimension;
    for (const Load *load = carrier->loads; load < carrier->loads + carrier->count; load++) {
        Coded coded = {.template = load->template,
                       .modality = load->modality,
                       .code = as_blob(load->code, cf_code_size(dimension))};
        if (!store_is_untried(txn->db, load->template, &coded.gallery, &coded.subject))
            continue;
        if (load->obstacle) {
            store_set_obstacle(txn->db, load->template, load->obstacle->message);
            continue;
        }
        store_add_vector(txn->db, next_generation(&txn->state), &coded,
                         as_blob(load->embedding, dimension * sizeof(float)));
        store_remove_pending(txn->db, load->template);
    }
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

static bool is_running(const State *state) {
    return state->next_model && !state->stopped && !state->litter;
}

static void deliver(Txn *txn, void *context) {
    Carrier *carrier = context;
    if (is_running(&txn->state) && txn->state.next_model == carrier->model) {
        put_down(txn, carrier);
        if (store_count_untried(txn->db, LAST_FEW + 1) <= LAST_FEW) {
            pick_up(txn->db, carrier, 0, LAST_FEW);
            cf_parallel_for(carrier->count, embed, carrier);
            put_down(txn, carrier);
            switch_or_stop(txn, carrier->engine->model->id);
        }
    }
    carrier->state = txn->state;
}

static bool open_next_engine(Carrier *carrier, int64_t model, GError **error) {
    if (carrier->engine && carrier->model == model)
        return true;
    Service *service = carrier->service;
    Db *db = store_read(service->store, DB_READ);
    g_autoptr(GBytes) file = store_model_file(db, model);
    if (!store_end_read(service->store, db, error))
        return false;
    engine_unref(carrier->engine);
    carrier->engine = engine_open(file, service->provider, error);
    carrier->model = model;
    return carrier->engine != NULL;
}

static bool carry_some(Carrier *carrier, GError **error) {
    Service *service = carrier->service;
    if (!open_next_engine(carrier, carrier->state.next_model, error))
        return false;
    Db *db = store_read(service->store, DB_READ);
    pick_up(db, carrier, store_is_shared(service->store) ? g_random_double() : 0, BATCH);
    if (!store_end_read(service->store, db, error))
        return false;
    cf_parallel_for(carrier->count, embed, carrier);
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
    store_clear_litter(txn);
    ((Carrier *)context)->state = txn->state;
}

/* Other daemons go on searching the old vectors while they load the new. */
static bool must_spare_litter(Carrier *carrier) {
    const Service *service = carrier->service;
    if (!carrier->state.litter)
        carrier->litter_seen = 0;
    else if (!carrier->litter_seen)
        carrier->litter_seen = g_get_monotonic_time();
    return carrier->state.litter && !carrier->state.next_model && store_is_shared(service->store) &&
           g_get_monotonic_time() - carrier->litter_seen < service->max_staleness;
}

static bool work(Carrier *carrier, GError **error) {
    Service *service = carrier->service;
    Db *db = store_read(service->store, DB_READ);
    carrier->state = store_state(db);
    bool fine = store_end_read(service->store, db, error);
    while (fine && !must_spare_litter(carrier) && service_pause(service, 0)) {
        if (carrier->state.litter)
            fine = store_write(service->store, clear_litter, carrier, NULL, error);
        else if (is_running(&carrier->state))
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
    struct pollfd events[] = {{.fd = service->stop, .events = POLLIN},
                              {.fd = service->switch_wanted, .events = POLLIN}};
    while (service_pause(service, problem ? RETRY_MILLISECONDS : 0)) {
        poll(events, G_N_ELEMENTS(events), -1);
        if (eventfd_read(service->switch_wanted, &(eventfd_t){0}) != 0)
            continue;
        g_autoptr(GError) error = NULL;
        work(&carrier, &error);
        unload(&carrier);
        g_clear_pointer(&carrier.engine, engine_unref);
        service_log_once(service, "switching the model", error, &problem);
    }
    return NULL;
}
