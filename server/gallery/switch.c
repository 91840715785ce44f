#include "server/gallery/switch.h"

#include "core/runtime/model/model_file.h"
#include "server/gallery/private.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/vectors.h"

enum { KEYS_NAMED = 10, HEAD_START = 3, PAUSE_MILLISECONDS = 20, MOST_PAUSES = 1000 };

static void give_up(Txn *txn) {
    State *state = &txn->state;
    store_clear_pending(txn->db);
    store_retire_model(txn->db, state->next_model, false);
    if (!state->litter)
        state->litter = next_generation(state);
    state->next_model = 0;
    state->stopped = false;
    store_log_catalog_change(txn);
}

void switch_check_keys(Db *db, const CfModel *model) {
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

/* Just after a switch too, since this daemon may have checked the key against the old model. */
void switch_check_new_key(Txn *txn, const Key *key) {
    const State *state = &txn->state;
    if (!state->next_model && !state->litter)
        return;
    g_autoptr(GBytes) file =
        store_model_file(txn->db, state->next_model ? state->next_model : state->model);
    g_autoptr(CfModel) model = file ? cf_model_decode(file, NULL) : NULL;
    if (model && cf_model_modality(model, key->modality, NULL) < 0)
        db_fail(txn->db, CF_ERROR_CONFLICT, "modality: the model being switched to has no %s",
                key->modality);
}

typedef struct {
    const CfModel *model;
    const char *name;
    GBytes *file;
} Target;

static void start(Txn *txn, void *context) {
    const Target *target = context;
    State *state = &txn->state;
    if (g_str_equal(target->name, state->model_name)) {
        replace_model_file(txn, target->name, target->file);
        return;
    }
    switch_check_keys(txn->db, target->model);
    char next[CF_MODEL_ID_SIZE];
    store_model_name(txn->db, state->next_model, next);
    if (g_str_equal(target->name, next)) {
        store_retire_model(txn->db, state->next_model, false);
        store_forget_obstacles(txn->db);
    } else if (state->next_model && !state->stopped) {
        db_fail(txn->db, CF_ERROR_CONFLICT,
                "a switch to model %s is running; wait for it, or cancel it", next);
    } else {
        if (state->next_model)
            give_up(txn);
        store_make_all_pending(txn->db);
    }
    state->next_model = store_add_model(txn, target->name, target->file);
    state->stopped = false;
}

bool switch_start(Service *service, GBytes *model, Audit *audit, GError **error) {
    g_autoptr(Engine) engine = engine_open(model, service->provider, error);
    if (!engine)
        return false;
    if (!service->running_switch) /* which saves opening it again */
        next_engine_keep(service, engine);
    bool started = service_write(service, start, &(Target){engine->model, engine->model->id, model},
                                 audit, error);
    if (!service->running_switch)
        next_engine_keep(service, NULL);
    return started;
}

static void cancel(Txn *txn, G_GNUC_UNUSED void *context) {
    txn->may_use_reserve = true;
    if (!txn->state.next_model)
        db_fail(txn->db, CF_ERROR_NOT_FOUND, "no model switch is under way");
    give_up(txn);
}

bool switch_cancel(Service *service, Audit *audit, GError **error) {
    return service_write(service, cancel, NULL, audit, error);
}

void switch_give_way(Service *service, size_t count) {
    size_t goal = service->reembedded + HEAD_START * count;
    for (int pauses = 0;
         pauses < MOST_PAUSES && service->running_switch && service->reembedded < goal; pauses++)
        service_pause(service, PAUSE_MILLISECONDS);
}

void switch_status_clear(SwitchStatus *status) {
    g_clear_pointer(&status->obstacles, g_ptr_array_unref);
}

bool switch_status(Service *service, size_t limit, SwitchStatus *status, GError **error) {
    *status = (SwitchStatus){0};
    Db *db = store_read(service->store, DB_SNAPSHOT);
    State state = store_state(db);
    size_t templates = store_count_all_templates(db);
    if (state.next_model) {
        size_t pending = 0;
        status->state = state.stopped ? SWITCH_STOPPED : SWITCH_RUNNING;
        store_model_name(db, state.next_model, status->model);
        store_count_pending(db, &pending, &status->obstacle_count);
        status->total = templates;
        status->done = status->total - MIN(pending, status->total);
    }
    status->obstacles = store_obstacles(db, status->obstacle_count ? limit : 0);
    if (!store_end_read(service->store, db, error) ||
        !service_catch_up(service, state.last_change, error))
        return false;
    if (!state.next_model && service->superseded) { /* all that is left is this daemon's loading */
        status->state = SWITCH_RUNNING;
        g_strlcpy(status->model, state.model_name, sizeof status->model);
        status->done = status->total = templates;
    }
    return true;
}
