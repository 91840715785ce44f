#include "server/gallery/follower.h"

#include "server/gallery/index_update.h"
#include "server/gallery/reembed.h"
#include "server/store/changes.h"
#include "server/store/postgres.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 250 };

struct Follower {
    Store *store;
    CurrentView *current;
    FilterCache *filters;
    NextModel *next;
    int64_t max_staleness;
    Background poller, loader;
    int load_wanted; /* an eventfd */

    pthread_mutex_t load_lock;
    atomic_bool superseded;  /* the view's model is no longer the database's, */
    atomic_bool load_failed; /* and the new one could not be loaded */

    pthread_mutex_t follow_lock; /* its holder alone changes the rest */
    Db *db;
    int64_t loaded;                   /* the indexes hold every template up to this id */
    int64_t generation;               /* of their codes */
    atomic_int_least64_t last_change; /* the last one that is wholly in the view */
    atomic_int_least64_t confirmed;   /* when the view was last known to be current; monotonic */
    atomic_bool behind;               /* it is known not to be */
};

/* `view` has whole indexes, as of `state`. */
static void install_loaded(Follower *follower, View *view, const State *state) {
    current_view_replace(follower->current, view);
    filter_cache_clear(follower->filters);
    follower->loaded = state->last_id;
    follower->generation = state->generation;
    follower->last_change = state->last_change;
    follower->superseded = follower->load_failed = false;
}

/* NULL after a failure. `old` lends only its engine, if that is the right one. */
static View *load_view(Db *db, const State *state, const View *old, const char *provider) {
    View *view = view_read(db, state, old, true, provider);
    if (view)
        indexes_add_new(db, state, view, NULL, &(int64_t){0});
    if (!db_ok(db))
        g_clear_pointer(&view, view_free);
    return view;
}

static bool touches_catalog(const GArray *changes) {
    for (size_t i = 0; i < changes->len; i++)
        if (g_array_index(changes, Change, i).kind == CHANGE_CATALOG)
            return true;
    return false;
}

/* Gives the state as the old view is to see it. Its indexes are retired, so that a search which
 * misses a vector is tried again rather than trusted. */
static State supersede(Follower *follower, const State *state) {
    follower->superseded = true;
    view_retire_indexes(follower->current->view, NULL);
    State former = *state;
    former.model = follower->current->view->model;
    former.generation = follower->generation;
    return former;
}

static void advance(Follower *follower, Db *db, const State *present) {
    g_autoptr(GArray) changes = store_changes_after(db, follower->last_change);
    if (!db_ok(db))
        return;
    bool switched = present->generation != follower->generation;
    if (!changes || (switched && present->stale_generation != follower->generation)) {
        follower->behind = true;
        View *view = load_view(db, present, follower->current->view, follower->next->provider);
        if (view)
            install_loaded(follower, view, present);
        return;
    }
    State state = switched ? supersede(follower, present) : *present;
    if (touches_catalog(changes)) {
        View *view =
            view_read(db, &state, follower->current->view, false, follower->next->provider);
        if (!view)
            return;
        current_view_replace(follower->current, view);
    }
    indexes_apply(follower->current->view, follower->filters, changes);
    indexes_add_new(db, &state, follower->current->view, follower->filters, &follower->loaded);
}

static bool follow_once(Follower *follower, GError **error) {
    Db *db = follower->db;
    int64_t started = g_get_monotonic_time();
    db_begin(db, DB_SNAPSHOT);
    State state = store_state(db);
    if (db_ok(db) && state.last_change != follower->last_change) {
        advance(follower, db, &state);
        if (db_ok(db))
            follower->last_change = state.last_change;
        else
            follower->behind = true;
    }
    if (!db_end(db, error))
        return false;
    follower->confirmed = started;
    follower->behind = false;
    int64_t running = switch_is_running(&state, state.next_model) ? state.next_model : 0;
    bool changed = atomic_exchange(&follower->next->running, running) != running;
    if (follower->superseded)
        eventfd_write(follower->load_wanted, 1);
    if (changed || follower->superseded || state.stale_generation ||
        (state.next_model && !state.stopped))
        eventfd_write(follower->next->work_wanted, 1);
    return true;
}

bool follower_catch_up(Follower *follower, int64_t wanted, GError **error) {
    if (wanted && follower->last_change >= wanted)
        return true;
    pthread_mutex_lock(&follower->follow_lock);
    bool current = (wanted && follower->last_change >= wanted) || follow_once(follower, error);
    if (!current && wanted)
        follower->behind = true;
    pthread_mutex_unlock(&follower->follow_lock);
    return current;
}

/* With `follow_lock` held: brings a view that was loaded as of `then` up to the present, and puts
 * it in force. One that another switch or a restore has overtaken is of no use. */
static bool take_over(Follower *follower, const View *loaded, const State *then, GError **error) {
    Db *db = follower->db;
    db_begin(db, DB_SNAPSHOT);
    State state = store_state(db);
    g_autoptr(GArray) changes = store_changes_after(db, then->last_change);
    View *view = follower->superseded && changes && state.generation == then->generation
                     ? view_read(db, &state, loaded, false, follower->next->provider)
                     : NULL;
    if (view) {
        indexes_apply(view, follower->filters, changes);
        indexes_add_new(db, &state, view, NULL, &(int64_t){then->last_id});
    }
    if (view && db_ok(db))
        install_loaded(follower, view, &state);
    else
        view_free(view);
    return db_end(db, error);
}

/* On a connection of its own, whose read also keeps other daemons from deleting the old vectors. */
static bool load_next_model(Follower *follower, GError **error) {
    g_autoptr(Db) db = db_new(store_location(follower->store), DB_READER);
    db_begin(db, DB_SNAPSHOT);
    if (store_is_shared(follower->store))
        postgres_begin_loading(db);
    State state = store_state(db);
    Engine *engine = db_ok(db) ? next_model_open(follower->next, state.model, NULL) : NULL;
    View *start = view_of_engine(engine);
    start->model = engine ? state.model : 0;
    View *view = db_ok(db) ? load_view(db, &state, start, follower->next->provider) : NULL;
    view_free(start);
    if (!view)
        return db_end(db, error);
    pthread_mutex_lock(&follower->follow_lock);
    bool fine = take_over(follower, view, &state, error);
    pthread_mutex_unlock(&follower->follow_lock);
    view_free(view);
    return fine;
}

bool follower_adopt_model(Follower *follower, int64_t wanted, GError **error) {
    if (!follower_catch_up(follower, wanted, error))
        return false;
    bool fine = true;
    pthread_mutex_lock(&follower->load_lock);
    while (fine && follower->superseded) {
        fine = load_next_model(follower, error);
        follower->load_failed = !fine;
    }
    follower->load_failed = follower->load_failed && follower->superseded;
    pthread_mutex_unlock(&follower->load_lock);
    return fine;
}

bool follower_write(Follower *follower, Work work, void *context, bool *committed, GError **error) {
    int64_t last_change = 0;
    g_autoptr(GError) cause = NULL;
    store_write(follower->store, work, context, &last_change, &cause);
    if (committed)
        *committed = last_change != 0;
    if (last_change)
        follower_catch_up(follower, last_change, NULL);
    else if (g_error_matches(cause, CF_ERROR, CF_ERROR_WRONG_MODEL))
        follower_adopt_model(follower, 0, NULL);
    if (!cause)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

int64_t follower_staleness(const Follower *follower) {
    bool may_be_stale = store_is_shared(follower->store) || follower->behind;
    return may_be_stale ? g_get_monotonic_time() - follower->confirmed : 0;
}

bool follower_check_health(const Follower *follower, GError **error) {
    if (follower->behind || follower->load_failed)
        return cf_fail(error, CF_ERROR_UNAVAILABLE, "the index is behind the database");
    int64_t staleness = follower_staleness(follower);
    return staleness <= follower->max_staleness ||
           cf_fail(error, CF_ERROR_UNAVAILABLE,
                   "the index has not been in step with the database for %.1f s",
                   (double)staleness / G_USEC_PER_SEC);
}

bool follower_is_superseded(const Follower *follower) {
    return follower->superseded;
}

/* On a thread of its own, since other daemons wait only a few seconds for the loading to begin. */
static void *run_loader(void *context) {
    Follower *follower = context;
    while (background_await(&follower->loader, follower->load_wanted)) {
        g_autoptr(GError) error = NULL;
        follower_adopt_model(follower, 0, &error);
        background_report(&follower->loader, "loading the new model", error);
    }
    return NULL;
}

/* With SQLite there is no other writer, and this only makes up for a round that failed. */
static void *run_poller(void *context) {
    Follower *follower = context;
    Background *poller = &follower->poller;
    bool shared = store_is_shared(follower->store);
    int interval = (int)CLAMP(follower->max_staleness / 4000, 1, POLL_MILLISECONDS);
    PGconn *listener = NULL;
    while (background_pause(poller, shared ? 0 : POLL_MILLISECONDS)) {
        if (shared)
            postgres_listen(store_location(follower->store), &listener, poller->stop, interval);
        g_autoptr(GError) error = NULL;
        follower_catch_up(follower, 0, &error);
        background_report(poller, "following the database", error);
    }
    PQfinish(listener);
    return NULL;
}

Follower *follower_new(Store *store, CurrentView *current, FilterCache *filters, NextModel *next,
                       int64_t max_staleness, Background background) {
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){.store = store,
                           .current = current,
                           .filters = filters,
                           .next = next,
                           .max_staleness = max_staleness,
                           .poller = background,
                           .loader = background,
                           .load_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                           .load_lock = PTHREAD_MUTEX_INITIALIZER,
                           .follow_lock = PTHREAD_MUTEX_INITIALIZER,
                           .db = db_new(store_location(store), DB_READER)};
    return follower;
}

bool follower_start(Follower *follower, GError **error) {
    if (follower->load_wanted < 0 || follower->poller.stop < 0 || follower->next->work_wanted < 0)
        return cf_fail(error, CF_ERROR_IO, "cannot start a thread: %s", g_strerror(EMFILE));
    /* The second round takes in what was written while the first one loaded. */
    for (int round = 0; round < 2; round++)
        if (!follower_catch_up(follower, 0, error))
            return false;
    return background_start(&follower->poller, "follower", run_poller, follower, error) &&
           background_start(&follower->loader, "model loader", run_loader, follower, error);
}

void follower_free(Follower *follower) {
    background_join(&follower->poller);
    background_join(&follower->loader);
    db_free(follower->db);
    close(follower->load_wanted);
    pthread_mutex_destroy(&follower->follow_lock);
    pthread_mutex_destroy(&follower->load_lock);
    g_free(follower);
}
