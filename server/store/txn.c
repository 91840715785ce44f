#include "server/store/txn.h"

#include "server/text/message.h"

static const char IN_DOUBT[] = "the change may or may not have been made";

State store_state(Db *db) {
    db_query(db, "SELECT last_id, last_subject, last_change, model, model_name, started_with, "
                 "generation, litter, next_model, stopped FROM state");
    if (!db_next(db)) {
        db_fail(db, CF_ERROR_IO, "the database is damaged: its table `state` is empty");
        return (State){0};
    }
    State state = {.last_id = db_integer(db, 0),
                   .last_subject = db_integer(db, 1),
                   .last_change = db_integer(db, 2),
                   .model = db_integer(db, 3),
                   .generation = db_integer(db, 6),
                   .stale_generation = db_integer(db, 7),
                   .next_model = db_integer(db, 8),
                   .stopped = db_integer(db, 9)};
    g_strlcpy(state.model_name, db_text(db, 4), sizeof state.model_name);
    g_strlcpy(state.started_with, db_text(db, 5), sizeof state.started_with);
    return state;
}

int64_t txn_new_id(Txn *txn) {
    int64_t now = g_get_real_time();
    return txn->state.last_id = MAX(txn->state.last_id + 1, now);
}

int64_t txn_new_subject_id(Txn *txn) {
    return ++txn->state.last_subject << SUBJECT_TAG_BITS | txn->tag;
}

void store_save_state(Db *db, const State *state) {
    db_run(db,
           "UPDATE state SET last_id = ?1, last_subject = ?2, last_change = ?3, model = ?4, "
           "model_name = ?5, started_with = ?6, generation = ?7, litter = ?8, next_model = ?9, "
           "stopped = ?10",
           as_integer(state->last_id), as_integer(state->last_subject),
           as_integer(state->last_change), as_integer(state->model), as_text(state->model_name),
           as_text(state->started_with), as_integer(state->generation),
           as_integer(state->stale_generation), as_integer(state->next_model),
           as_integer(state->stopped));
}

bool store_is_in_doubt(const GError *error) {
    return strstr(error->message, IN_DOUBT);
}

void store_mark_in_doubt(GError *error) {
    append_advice(error, IN_DOUBT);
}
