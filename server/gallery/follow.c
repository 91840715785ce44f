/* Keeps the view in step with the database. Each round works on one snapshot, and every step can
 * be repeated, so a round that fails half-way is simply made again.
 *
 * After a switch of model the old view goes on following keys, erasures and edits, and so goes on
 * serving, while service_adopt_model() loads the new index beside it. */
#include "server/gallery/private.h"
#include "server/gallery/reembed.h"
#include "server/store/changes.h"
#include "server/store/postgres.h"
#include "server/store/vectors.h"

#include <sys/eventfd.h>

enum { LOAD_BATCH = 512, POLL_MILLISECONDS = 250, RETRY_MILLISECONDS = 2000 };

static Shelf *shelf_by_id(const View *view, int64_t gallery) {
    return g_hash_table_lookup(view->shelves_by_id, &gallery);
}

static void install(Service *service, View *view) {
    View *old = service->view;
    pthread_rwlock_wrlock(&service->view_lock);
    service->view = view;
    pthread_rwlock_unlock(&service->view_lock);
    view_retire_shelves(old, view);
    view_free(old);
}

/* Codes on their way into one index. */
typedef struct {
    Db *db;
    Shelf *shelf;
    FilterCache *filters; /* to be told, or NULL */
    int64_t *loaded;
    size_t count, code_size;
    CfEntry entries[LOAD_BATCH];
    uint8_t *codes;
} Loader;

static void flush_codes(Loader *loader) {
    size_t count = loader->count;
    loader->count = 0;
    if (!loader->shelf || !count || !db_ok(loader->db))
        return;
    GError *error = NULL;
    if (!cf_index_add(loader->shelf->index, loader->entries, loader->codes, count, &error)) {
        db_take_error(loader->db, error);
        return;
    }
    *loader->loaded = loader->entries[count - 1].id;
    for (size_t i = 0; loader->filters && i < count; i++)
        filter_cache_touch(loader->filters, loader->shelf->id, loader->entries[i].subject);
}

static void take_code(Loader *loader, const View *view, const Coded *coded) {
    if (!loader->shelf || loader->shelf->id != coded->gallery || loader->count == LOAD_BATCH) {
        flush_codes(loader);
        loader->shelf = shelf_by_id(view, coded->gallery);
    }
    if (coded->code.size != loader->code_size || coded->modality < 0 ||
        coded->modality >= view->engine->model->modality_count) {
        db_fail(loader->db, CF_ERROR_IO, "the database is damaged: a code does not fit the model");
    } else if (loader->shelf) { /* else the gallery is being erased */
        memcpy(loader->codes + loader->count * loader->code_size, coded->code.data,
               loader->code_size);
        loader->entries[loader->count++] =
            (CfEntry){coded->template, coded->subject, (uint8_t)coded->modality};
    }
}

/* Adds the templates after `*loaded`, and advances it. */
static void load_codes(Db *db, const State *state, const View *view, FilterCache *filters,
                       int64_t *loaded) {
    size_t code_size = cf_code_size(view->engine->model->dimension);
    g_autofree uint8_t *codes = g_malloc(LOAD_BATCH * code_size);
    Loader loader = {
        .db = db, .filters = filters, .loaded = loaded, .code_size = code_size, .codes = codes};
    store_query_codes(db, state->generation, *loaded);
    for (Coded coded; store_next_code(db, &coded);)
        take_code(&loader, view, &coded);
    flush_codes(&loader);
    if (db_ok(db))
        *loaded = state->last_id;
}

/* `view` has whole indexes, as of `state`. */
static void install_loaded(Service *service, View *view, const State *state) {
    install(service, view);
    filter_cache_clear(service->filters);
    service->loaded = state->last_id;
    service->generation = state->generation;
    service->last_change = state->last_change;
    service->superseded = service->load_failed = false;
}

/* NULL after a failure. `old` lends only its engine, if that is the right one. */
static View *load_view(Db *db, const State *state, const View *old, const char *provider) {
    View *view = view_read(db, state, old, true, provider);
    if (view)
        load_codes(db, state, view, NULL, &(int64_t){0});
    if (!db_ok(db))
        g_clear_pointer(&view, view_free);
    return view;
}

static void free_array(void *array) {
    g_array_unref(array);
}

/* A removal is a pass over the index however many it removes, so they go together. */
static void apply_removals(const View *view, const Change *changes, size_t count) {
    g_autoptr(GHashTable) removed = g_hash_table_new_full(NULL, NULL, NULL, free_array);
    for (const Change *change = changes; change < changes + count; change++) {
        Shelf *shelf = change->kind == CHANGE_REMOVED ? shelf_by_id(view, change->gallery) : NULL;
        if (!shelf)
            continue;
        if (!g_hash_table_contains(removed, shelf))
            g_hash_table_insert(removed, shelf, g_array_new(false, false, sizeof(int64_t)));
        g_array_append_vals(g_hash_table_lookup(removed, shelf), &change->target, 1);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, removed);
    for (void *shelf, *ids; g_hash_table_iter_next(&each, &shelf, &ids);)
        cf_index_remove(((Shelf *)shelf)->index, (const int64_t *)((GArray *)ids)->data,
                        ((GArray *)ids)->len);
}

static void apply(const View *view, FilterCache *filters, const GArray *log) {
    const Change *changes = (const Change *)log->data;
    apply_removals(view, changes, log->len);
    for (const Change *change = changes; change < changes + log->len; change++) {
        const Shelf *shelf = shelf_by_id(view, change->gallery);
        if (!shelf)
            continue;
        if (change->kind == CHANGE_MOVED)
            cf_index_move(shelf->index, change->target, change->subject);
        else if (change->kind == CHANGE_MERGED)
            cf_index_merge(shelf->index, change->target, change->subject);
        filter_cache_touch(filters, change->gallery, change->subject);
    }
}

static bool touches_catalog(const GArray *changes) {
    for (size_t i = 0; i < changes->len; i++)
        if (g_array_index(changes, Change, i).kind == CHANGE_CATALOG)
            return true;
    return false;
}

/* Gives the state as the old view is to see it. Its shelves are retired, so that a search which
 * misses a vector is tried again rather than trusted. */
static State supersede(Service *service, const State *state) {
    service->superseded = true;
    view_retire_shelves(service->view, NULL);
    State former = *state;
    former.model = service->view->model;
    former.generation = service->generation;
    return former;
}

static void advance(Service *service, Db *db, const State *present) {
    g_autoptr(GArray) changes = store_changes_after(db, service->last_change);
    if (!db_ok(db))
        return;
    bool switched = present->generation != service->generation;
    if (!changes || (switched && present->litter != service->generation)) {
        service->behind = true;
        View *view = load_view(db, present, service->view, service->provider);
        if (view)
            install_loaded(service, view, present);
        return;
    }
    State state = switched ? supersede(service, present) : *present;
    if (touches_catalog(changes)) {
        View *view = view_read(db, &state, service->view, false, service->provider);
        if (!view)
            return;
        install(service, view);
    }
    apply(service->view, service->filters, changes);
    load_codes(db, &state, service->view, service->filters, &service->loaded);
}

static bool follow_once(Service *service, GError **error) {
    Db *db = service->follower;
    int64_t started = g_get_monotonic_time();
    db_begin(db, DB_SNAPSHOT);
    State state = store_state(db);
    if (db_ok(db) && state.last_change != service->last_change) {
        advance(service, db, &state);
        if (db_ok(db))
            service->last_change = state.last_change;
        else
            service->behind = true;
    }
    if (!db_end(db, error))
        return false;
    service->confirmed = started;
    service->behind = false;
    int64_t running = switch_is_running(&state, state.next_model) ? state.next_model : 0;
    bool changed = atomic_exchange(&service->running_switch, running) != running;
    if (service->superseded)
        eventfd_write(service->load_wanted, 1);
    if (changed || service->superseded || state.litter || (state.next_model && !state.stopped))
        eventfd_write(service->switch_wanted, 1);
    return true;
}

bool service_catch_up(Service *service, int64_t wanted, GError **error) {
    if (wanted && service->last_change >= wanted)
        return true;
    pthread_mutex_lock(&service->follow_lock);
    bool current = (wanted && service->last_change >= wanted) || follow_once(service, error);
    if (!current && wanted)
        service->behind = true;
    pthread_mutex_unlock(&service->follow_lock);
    return current;
}

/* With `follow_lock` held: brings a view that was loaded as of `then` up to the present, and puts
 * it in force. One that another switch or a restore has overtaken is of no use. */
static bool take_over(Service *service, const View *loaded, const State *then, GError **error) {
    Db *db = service->follower;
    db_begin(db, DB_SNAPSHOT);
    State state = store_state(db);
    g_autoptr(GArray) changes = store_changes_after(db, then->last_change);
    View *view = service->superseded && changes && state.generation == then->generation
                     ? view_read(db, &state, loaded, false, service->provider)
                     : NULL;
    if (view) {
        apply(view, service->filters, changes);
        load_codes(db, &state, view, NULL, &(int64_t){then->last_id});
    }
    if (view && db_ok(db))
        install_loaded(service, view, &state);
    else
        view_free(view);
    return db_end(db, error);
}

/* On a connection of its own, whose read also keeps other daemons from deleting the old vectors. */
static bool load_next_model(Service *service, GError **error) {
    g_autoptr(Db) db = db_new(store_location(service->store), DB_READER);
    db_begin(db, DB_SNAPSHOT);
    if (store_is_shared(service->store))
        postgres_begin_loading(db);
    State state = store_state(db);
    Engine *engine = db_ok(db) ? next_engine_open(service, state.model, NULL) : NULL;
    View *start = view_of_engine(engine);
    start->model = engine ? state.model : 0;
    View *view = db_ok(db) ? load_view(db, &state, start, service->provider) : NULL;
    view_free(start);
    if (!view)
        return db_end(db, error);
    pthread_mutex_lock(&service->follow_lock);
    bool fine = take_over(service, view, &state, error);
    pthread_mutex_unlock(&service->follow_lock);
    view_free(view);
    return fine;
}

bool service_adopt_model(Service *service, int64_t wanted, GError **error) {
    if (!service_catch_up(service, wanted, error))
        return false;
    bool fine = true;
    pthread_mutex_lock(&service->load_lock);
    while (fine && service->superseded) {
        fine = load_next_model(service, error);
        service->load_failed = !fine;
    }
    service->load_failed = service->load_failed && service->superseded;
    pthread_mutex_unlock(&service->load_lock);
    return fine;
}

/* On a thread of its own, since other daemons wait only a few seconds for the loading to begin. */
void *load_switched_models(void *context) {
    Service *service = context;
    g_autofree char *problem = NULL;
    while (service_pause(service, problem ? RETRY_MILLISECONDS : 0) &&
           service_await(service, service->load_wanted)) {
        g_autoptr(GError) error = NULL;
        service_adopt_model(service, 0, &error);
        service_log_once(service, "loading the new model", error, &problem);
    }
    return NULL;
}

/* With SQLite there is no other writer, and this only makes up for a round that failed. */
void *follow_changes(void *context) {
    Service *service = context;
    int interval = (int)CLAMP(service->max_staleness / 4000, 1, POLL_MILLISECONDS);
    PGconn *listener = NULL;
    g_autofree char *problem = NULL;
    while (service_pause(service, store_is_shared(service->store) ? 0 : POLL_MILLISECONDS)) {
        if (store_is_shared(service->store))
            postgres_listen(store_location(service->store), &listener, service->stop, interval);
        g_autoptr(GError) error = NULL;
        service_catch_up(service, 0, &error);
        service_log_once(service, "following the database", error, &problem);
    }
    PQfinish(listener);
    return NULL;
}
