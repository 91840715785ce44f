#include "server/gallery/switch.h"

#include "server/gallery/private.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/vectors.h"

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

typedef struct {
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
    return engine &&
           service_write(service, start, &(Target){engine->model->id, model}, audit, error);
}

static void cancel(Txn *txn, G_GNUC_UNUSED void *context) {
    if (!txn->state.next_model)
        db_fail(txn->db, CF_ERROR_NOT_FOUND, "no model switch is under way");
    give_up(txn);
}

bool switch_cancel(Service *service, Audit *audit, GError **error) {
    return service_write(service, cancel, NULL, audit, error);
}

void switch_status_clear(SwitchStatus *status) {
    g_clear_pointer(&status->obstacles, g_ptr_array_unref);
}

bool switch_status(Service *service, size_t limit, SwitchStatus *status, GError **error) {
    *status = (SwitchStatus){0};
    Db *db = store_read(service->store, DB_SNAPSHOT);
    State state = store_state(db);
    if (state.next_model) {
        size_t pending = 0;
        status->state = state.stopped ? SWITCH_STOPPED : SWITCH_RUNNING;
        store_model_name(db, state.next_model, status->model);
        store_count_pending(db, &pending, &status->obstacle_count);
        status->total = store_count_all_templates(db);
        status->done = status->total - MIN(pending, status->total);
    }
    status->obstacles = store_obstacles(db, status->obstacle_count ? limit : 0);
    return store_end_read(service->store, db, error) &&
           service_catch_up(service, state.last_change, error);
}
