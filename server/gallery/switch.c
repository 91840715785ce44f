#include "server/gallery/switch.h"

#include "core/runtime/model/model_file.h"
#include "server/gallery/model_choice.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/pending.h"
#include "server/store/vectors.h"

enum { HEAD_START = 3, PAUSE_MILLISECONDS = 20, MOST_PAUSES = 1000 };

static void give_up(Txn *txn) {
    State *state = &txn->state;
    store_clear_pending(txn->db);
    store_retire_model(txn->db, state->next_model, false);
    if (!state->stale_generation)
        state->stale_generation = next_generation(state);
    state->next_model = 0;
    state->stopped = false;
    store_log_catalog_change(txn);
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
        store_replace_model(txn, target->name, target->file);
        return;
    }
    model_check_keys(txn->db, target->model);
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
    NextModel *next = service_next_model(service);
    g_autoptr(Engine) engine = engine_open(model, next->provider, error);
    if (!engine)
        return false;
    if (!next->running) /* which saves opening it again */
        next_model_keep(next, engine);
    bool started = service_write(service, start, &(Target){engine->model, engine->model->id, model},
                                 audit, error);
    if (!next->running)
        next_model_keep(next, NULL);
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

void switch_throttle_import(Service *service, size_t count) {
    const NextModel *next = service_next_model(service);
    size_t goal = next->reembedded + HEAD_START * count;
    for (int pauses = 0; pauses < MOST_PAUSES && next->running && next->reembedded < goal; pauses++)
        g_usleep(PAUSE_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
}

void switch_status_clear(SwitchStatus *status) {
    g_clear_pointer(&status->obstacles, g_ptr_array_unref);
}

bool switch_status(Service *service, size_t limit, SwitchStatus *status, GError **error) {
    *status = (SwitchStatus){0};
    Db *db = service_read(service, DB_SNAPSHOT);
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
    if (!service_end_read(service, db, error) ||
        !follower_catch_up(service_follower(service), state.last_change, error))
        return false;
    if (!state.next_model && follower_is_superseded(service_follower(
                                 service))) { /* all that is left is this daemon's loading */
        status->state = SWITCH_RUNNING;
        g_strlcpy(status->model, state.model_name, sizeof status->model);
        status->done = status->total = templates;
    }
    return true;
}
