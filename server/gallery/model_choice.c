#include "server/gallery/model_choice.h"

#include "core/runtime/model/model_file.h"
#include "server/store/catalog.h"

enum { KEYS_NAMED = 10 };

void model_check_keys(Db *db, const CfModel *model) {
    g_autoptr(GPtrArray) keys = store_keys(db);
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < keys->len; i++) {
        const Key *key = keys->pdata[i];
        if (!key->revoked && key->modality && cf_model_modality(model, key->modality, NULL) < 0 &&
            count++ < KEYS_NAMED)
            g_string_append_printf(list, "%s\"%s\" (%s)", list->len ? ", " : "", key->name,
                                   key->modality);
    }
    if (count)
        db_fail(db, CF_ERROR_CONFLICT,
                "this model lacks the modality of %zu keys, which would stop working: %s%s; revoke "
                "them first, or train the model with that modality",
                count, list->str, count > KEYS_NAMED ? " and others" : "");
}

typedef struct {
    const Engine *offered;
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
    model_check_keys(txn->db, offer->offered->model);
    store_replace_model(txn, name, offer->file);
}

/* The file that the last start was given changes nothing, so a restart does not undo a calibration
 * that was installed since. */
static void accept_model(Txn *txn, void *context) {
    const Offer *offer = context;
    State *state = &txn->state;
    const char *name = offer->offered->model->id, *hash = engine_file_hash(offer->offered);
    txn->may_use_reserve = true;
    if (state->model && offer->by_default)
        return; /* another daemon was first */
    if (state->model && !g_str_equal(name, state->model_name))
        accept_other_model(txn, offer, name);
    else if (!g_str_equal(hash, state->started_with))
        store_replace_model(txn, name, offer->file);
    g_strlcpy(state->started_with, hash, sizeof state->started_with);
}

/* Whether the database's templates are of another model of the same name: that of an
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
 * A model's name in a configuration must not stop the daemon after an upgrade. */
static bool find_offer(Store *store, const ModelChoice *options, CfModel **offered,
                       GError **error) {
    g_autoptr(CfModel) model = NULL;
    if (options->model && !(model = cf_model_open(options->model, options->network, error)))
        return false;
    Db *db = store_read(store, DB_READ);
    State state = store_state(db);
    bool outdated = model && cf_model_is_named(options->model) &&
                    holds_other_built_in(db, &state, model, store_is_shared(store));
    if (!store_end_read(store, db, error))
        return false;
    if (outdated)
        background_log(options->log, true,
                       "the database keeps its earlier %s model, %s; PUT /model?name=%s "
                       "carries everyone over to the present one",
                       options->model, state.model_name, options->model);
    if (outdated || (state.model && !model))
        return true;
    *offered = model ? g_steal_pointer(&model) : cf_model_open(NULL, options->network, error);
    return *offered != NULL;
}

bool model_choose(Store *store, const ModelChoice *options, Engine **engine, GError **error) {
    CfModel *model = NULL;
    if (!find_offer(store, options, &model, error))
        return false;
    if (!model)
        return true;
    g_autoptr(GBytes) file = cf_model_encode(model);
    cf_model_free(model);
    *engine = engine_open(file, options->provider, error);
    Offer offer = {*engine, file, !options->model, store_is_shared(store)};
    return *engine && store_write(store, accept_model, &offer, NULL, error);
}
