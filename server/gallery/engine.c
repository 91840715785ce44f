/* Models at work, and the choice of one at the start. */
#include "core/runtime/model/model_file.h"
#include "server/gallery/private.h"
#include "server/store/catalog.h"

#include <sodium.h>

typedef struct {
    Engine engine;
    atomic_int references;
    char file_hash[CF_MODEL_ID_SIZE];
} CountedEngine;

static void hash_file(GBytes *file, char digits[CF_MODEL_ID_SIZE]) {
    uint8_t hash[CF_MODEL_ID_SIZE / 2];
    crypto_generichash(hash, sizeof hash, g_bytes_get_data(file, NULL), g_bytes_get_size(file),
                       NULL, 0);
    sodium_bin2hex(digits, CF_MODEL_ID_SIZE, hash, sizeof hash);
}

Engine *engine_open(GBytes *file, const char *provider, GError **error) {
    CountedEngine *counted = g_new0(CountedEngine, 1);
    g_autoptr(Engine) engine = engine_ref(&counted->engine);
    hash_file(file, counted->file_hash);
    engine->model = cf_model_decode(file, error);
    if (engine->model)
        engine->extractor = cf_extractor_open(&engine->model->recipe, provider, error);
    return engine->extractor ? g_steal_pointer(&engine) : NULL;
}

Engine *engine_ref(Engine *engine) {
    ((CountedEngine *)engine)->references++;
    return engine;
}

void engine_unref(Engine *engine) {
    if (!engine || --((CountedEngine *)engine)->references)
        return;
    g_clear_pointer(&engine->extractor, cf_extractor_free);
    g_clear_pointer(&engine->model, cf_model_free);
    g_free(engine);
}

bool engine_is_of(const Engine *engine, GBytes *file) {
    char hash[CF_MODEL_ID_SIZE];
    hash_file(file, hash);
    return g_str_equal(hash, ((const CountedEngine *)engine)->file_hash);
}

bool engine_fail_replaced(GError **error) {
    return cf_fail(error, CF_ERROR_WRONG_MODEL, "the model has just been changed; try again");
}

void engine_require(Db *db, const State *state, const Engine *engine) {
    GError *error = NULL;
    if (!g_str_equal(state->model_name, engine->model->id) && !engine_fail_replaced(&error))
        db_take_error(db, error);
}

int64_t service_generation_of(Service *service, Db *db, const Engine *engine) {
    State state = store_state(db);
    g_autoptr(Shelf) served = service_shelf(service, DEFAULT_GALLERY);
    if (served && served->generation == state.litter &&
        g_str_equal(served->model_name, engine->model->id))
        return state.litter;
    engine_require(db, &state, engine);
    return state.generation;
}

/* With `next_lock` held. */
static bool open_row(Service *service, int64_t model, GError **error) {
    Db *db = store_read(service->store, DB_READ);
    g_autoptr(GBytes) file = store_model_file(db, model);
    if (!store_end_read(service->store, db, error))
        return false;
    if (!service->next_engine || !engine_is_of(service->next_engine, file)) {
        engine_unref(service->next_engine);
        service->next_engine = engine_open(file, service->provider, error);
    }
    service->next_model = service->next_engine ? model : 0;
    return service->next_engine;
}

Engine *next_engine_open(Service *service, int64_t model, GError **error) {
    pthread_mutex_lock(&service->next_lock);
    bool open = service->next_model == model || open_row(service, model, error);
    Engine *engine = open ? engine_ref(service->next_engine) : NULL;
    pthread_mutex_unlock(&service->next_lock);
    return engine;
}

void next_engine_keep(Service *service, Engine *engine) {
    pthread_mutex_lock(&service->next_lock);
    G_GNUC_UNUSED g_autoptr(Engine) former = service->next_engine;
    service->next_engine = engine ? engine_ref(engine) : NULL;
    service->next_model = 0;
    pthread_mutex_unlock(&service->next_lock);
}

void replace_model_file(Txn *txn, const char *name, GBytes *file) {
    store_retire_model(txn->db, txn->state.model, false);
    txn->state.model = store_add_model(txn, name, file);
    g_strlcpy(txn->state.model_name, name, sizeof txn->state.model_name);
}

typedef struct {
    const CountedEngine *offered;
    GBytes *file;
    bool by_default, shared;
} Offer;

/* An empty database of one daemon has nothing to mix up, and takes any model. */
static void accept_other_model(Txn *txn, const Offer *offer, const char *name) {
    State *state = &txn->state;
    char next[CF_MODEL_ID_SIZE];
    store_model_name(txn->db, state->next_model, next);
    if (g_str_equal(name, next))
        return;
    if (store_model_was_retired(txn->db, name))
        db_fail(txn->db, CF_ERROR_WRONG_MODEL,
                "the database has been switched from this model (%s) to %s: start without --model, "
                "or give the new model's file",
                name, state->model_name);
    else if (offer->shared || state->next_model || store_count_all_templates(txn->db))
        db_fail(txn->db, CF_ERROR_WRONG_MODEL,
                "the database belongs to model %s, not to this model (%s): start without --model "
                "and switch to it with PUT /model, which re-embeds the gallery, or give a new --db",
                state->model_name, name);
    switch_check_keys(txn->db, offer->offered->engine.model);
    replace_model_file(txn, name, offer->file);
}

/* The file that the last start was given changes nothing, so a restart does not undo a calibration
 * that was installed since. */
static void accept_model(Txn *txn, void *context) {
    const Offer *offer = context;
    State *state = &txn->state;
    const char *name = offer->offered->engine.model->id, *hash = offer->offered->file_hash;
    txn->may_use_reserve = true;
    if (state->model && offer->by_default)
        return; /* another daemon was first */
    if (state->model && !g_str_equal(name, state->model_name))
        accept_other_model(txn, offer, name);
    else if (!g_str_equal(hash, state->started_with))
        replace_model_file(txn, name, offer->file);
    g_strlcpy(state->started_with, hash, sizeof state->started_with);
}

/* Whether the database's templates are of another model that is also called built-in: that of an
 * earlier release, or one on another network. */
static bool holds_other_built_in(Db *db, const State *state, const CfModel *built_in, bool shared) {
    if (!state->model || g_str_equal(state->model_name, built_in->id) ||
        (!shared && !store_count_all_templates(db)))
        return false;
    g_autoptr(GBytes) file = store_model_file(db, state->model);
    g_autoptr(CfModel) held = file ? cf_model_decode(file, NULL) : NULL;
    return held && g_str_equal(held->method, built_in->method);
}

/* Sets `*offered` to the model to offer to the database, or leaves it NULL to keep the stored one.
 * `model = built-in` in a configuration must not stop the daemon after an upgrade. */
static bool find_offer(Service *service, const ServiceOptions *options, CfModel **offered,
                       GError **error) {
    g_autoptr(CfModel) model = NULL;
    if (options->model && !(model = cf_model_open(options->model, options->network, error)))
        return false;
    Db *db = store_read(service->store, DB_READ);
    State state = store_state(db);
    bool outdated = model && g_str_equal(options->model, "built-in") &&
                    holds_other_built_in(db, &state, model, store_is_shared(service->store));
    if (!store_end_read(service->store, db, error))
        return false;
    if (outdated)
        service_log(service, true,
                    "the database keeps its earlier built-in model, %s; PUT /model?name=built-in "
                    "carries everyone over to the present one",
                    state.model_name);
    if (outdated || (state.model && !model))
        return true;
    *offered = model ? g_steal_pointer(&model) : cf_model_open(NULL, options->network, error);
    return *offered != NULL;
}

bool service_choose_model(Service *service, const ServiceOptions *options, GError **error) {
    CfModel *model = NULL;
    if (!find_offer(service, options, &model, error))
        return false;
    if (!model) {
        service->view = view_of_engine(NULL);
        return true;
    }
    g_autoptr(GBytes) file = cf_model_encode(model);
    cf_model_free(model);
    Engine *engine = engine_open(file, service->provider, error);
    if (!engine)
        return false;
    service->view = view_of_engine(engine);
    Offer offer = {(CountedEngine *)engine, file, !options->model, store_is_shared(service->store)};
    return store_write(service->store, accept_model, &offer, NULL, error);
}
