/* Threads: `lock` guards the queue of writes and the idle readers. The writer's connection and
 * the ledger belong to whichever waiting thread is `leading`; it runs all that are queued in one
 * transaction, so that they share its flush to disk. */
#include "server/store/store.h"

#include "server/store/catalog.h"
#include "server/store/ledger.h"
#include "server/store/postgres.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SQLITE_READERS = 32, POSTGRES_READERS = 8 };

typedef struct Job {
    Work work;
    bool (*use)(Db *db, void *context, GError **error);
    void *context;
    GError *error;
    int64_t last_change;
    bool erased, done;
    struct Job *next;
} Job;

struct Store {
    char *location;
    bool shared;
    int claim;
    uint32_t tag;
    Db *writer;
    Ledger *ledger;
    atomic_bool unscrubbed;

    pthread_mutex_t lock;
    pthread_cond_t turn, reader_returned;
    Job *first, *last;
    bool leading;
    GPtrArray *idle_readers; /* a stack, so that the warmest is used */
};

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
                   .litter = db_integer(db, 7),
                   .next_model = db_integer(db, 8),
                   .stopped = db_integer(db, 9)};
    g_strlcpy(state.model_name, db_text(db, 4), sizeof state.model_name);
    g_strlcpy(state.started_with, db_text(db, 5), sizeof state.started_with);
    return state;
}

static void save_state(Db *db, const State *state) {
    db_run(db,
           "UPDATE state SET last_id = ?1, last_subject = ?2, last_change = ?3, model = ?4, "
           "model_name = ?5, started_with = ?6, generation = ?7, litter = ?8, next_model = ?9, "
           "stopped = ?10",
           as_integer(state->last_id), as_integer(state->last_subject),
           as_integer(state->last_change), as_integer(state->model), as_text(state->model_name),
           as_text(state->started_with), as_integer(state->generation), as_integer(state->litter),
           as_integer(state->next_model), as_integer(state->stopped));
}

int64_t txn_new_id(Txn *txn) {
    int64_t now = g_get_real_time();
    return txn->state.last_id = MAX(txn->state.last_id + 1, now);
}

int64_t txn_new_subject_id(Txn *txn) {
    return ++txn->state.last_subject << SUBJECT_TAG_BITS | txn->tag;
}

static bool scrub(Db *db, void *context, GError **error) {
    Store *store = context;
    if (store->shared)
        return true;
    /* Emptying the log first makes room on a full disk. */
    bool scrubbed = sqlite_scrub(db, error) && ledger_save(store->ledger, db, error);
    store->unscrubbed = !scrubbed;
    return scrubbed;
}

/* Runs the jobs from `first` up to `end` in one transaction. */
static bool commit_jobs(Store *store, Job *first, const Job *end, GError **error) {
    Db *db = store->writer;
    db_begin(db, DB_WRITE);
    Txn txn = {.db = db, .state = store_state(db), .tag = store->tag};
    int64_t change_before = txn.state.last_change;
    for (Job *job = first; job != end && db_ok(db); job = job->next) {
        txn.erased = false;
        txn.subject = 0;
        job->work(&txn, job->context);
        job->erased = txn.erased;
    }
    save_state(db, &txn.state);
    if (store->shared && txn.state.last_change != change_before)
        postgres_notify(db);
    if (!db_end(db, error))
        return false;
    for (Job *job = first; job != end; job = job->next)
        job->last_change = txn.state.last_change;
    return true;
}

/* One job's failure must not be another's, so then each runs alone. That is not safe after the
 * database was lost, which leaves it open whether the commit happened. */
static void commit_together_or_apart(Store *store, Job *first, const Job *end) {
    g_autoptr(GError) error = NULL;
    if (commit_jobs(store, first, end, &error))
        return;
    for (Job *job = first; job != end; job = job->next)
        if (first->next == end || error->code == CF_ERROR_UNAVAILABLE)
            job->error = g_error_copy(error);
        else
            commit_jobs(store, job, job->next, &job->error);
}

static void scrub_for(Store *store, Job *first, const Job *end) {
    g_autoptr(GError) error = NULL;
    bool tried = false;
    for (Job *job = first; job != end; job = job->next) {
        if (job->error || !job->erased)
            continue;
        if (!tried)
            scrub(store->writer, store, &error);
        tried = true;
        if (error)
            cf_set_error(&job->error, error->code,
                         "deleted, but traces remain on disk until they can be removed: %s",
                         error->message);
    }
}

static void run_jobs(Store *store, Job *job) {
    while (job) {
        Job *end = job->next;
        if (job->use) {
            job->use(store->writer, job->context, &job->error);
        } else {
            while (end && !end->use)
                end = end->next;
            commit_together_or_apart(store, job, end);
            scrub_for(store, job, end);
        }
        job = end;
    }
}

/* Called with the lock held. */
static void lead(Store *store) {
    Job *jobs = g_steal_pointer(&store->first);
    store->leading = true;
    pthread_mutex_unlock(&store->lock);
    run_jobs(store, jobs);
    pthread_mutex_lock(&store->lock);
    for (Job *job = jobs; job; job = job->next)
        job->done = true;
    store->leading = false;
    pthread_cond_broadcast(&store->turn);
}

static bool submit(Store *store, Job *job, GError **error) {
    pthread_mutex_lock(&store->lock);
    *(store->first ? &store->last->next : &store->first) = job;
    store->last = job;
    while (!job->done)
        if (store->leading)
            pthread_cond_wait(&store->turn, &store->lock);
        else
            lead(store);
    pthread_mutex_unlock(&store->lock);
    if (!job->error)
        return true;
    g_propagate_error(error, job->error);
    return false;
}

bool store_write(Store *store, Work work, void *context, int64_t *last_change, GError **error) {
    Job job = {.work = work, .context = context};
    bool written = submit(store, &job, error);
    if (last_change)
        *last_change = job.last_change;
    return written;
}

bool store_use_writer(Store *store, bool (*use)(Db *db, void *context, GError **error),
                      void *context, GError **error) {
    return submit(store, &(Job){.use = use, .context = context}, error);
}

static bool drop_cache(Db *db, G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error) {
    sqlite_drop_cache(db);
    return true;
}

void store_drop_cache(Store *store) {
    if (!store->shared)
        store_use_writer(store, drop_cache, NULL, NULL);
}

bool store_retry_scrub(Store *store, GError **error) {
    return !store->unscrubbed || store_use_writer(store, scrub, store, error);
}

Db *store_read(Store *store, DbMode mode) {
    pthread_mutex_lock(&store->lock);
    while (!store->idle_readers->len)
        pthread_cond_wait(&store->reader_returned, &store->lock);
    Db *db = g_ptr_array_steal_index(store->idle_readers, store->idle_readers->len - 1);
    pthread_mutex_unlock(&store->lock);
    db_begin(db, mode);
    return db;
}

bool store_end_read(Store *store, Db *db, GError **error) {
    bool read = db_end(db, error);
    pthread_mutex_lock(&store->lock);
    g_ptr_array_add(store->idle_readers, db);
    pthread_cond_signal(&store->reader_returned);
    pthread_mutex_unlock(&store->lock);
    return read;
}

bool store_is_shared(const Store *store) {
    return store->shared;
}

const char *store_location(const Store *store) {
    return store->location;
}

/* Nothing is written until the file is known to be ours and not too new. */
static bool open_file(Store *store, GError **error) {
    /* A mistyped URL must not become a file's name, which messages show. */
    if (strstr(store->location, ":/") || strstr(store->location, "password="))
        return cf_fail(error, CF_ERROR_INVALID,
                       "the database must be a file's path or a URL that starts with "
                       "postgresql://");
    store->claim = sqlite_claim(store->location, true, error);
    if (store->claim < 0)
        return false;
    db_begin(store->writer, DB_READ);
    schema_check(store->writer);
    if (!db_end(store->writer, error))
        return false;
    fchmod(store->claim, 0600);
    store->ledger = ledger_open(store->location, error);
    return store->ledger && sqlite_prepare_file(store->writer, error);
}

static bool migrate(Store *store, GError **error) {
    db_begin(store->writer, DB_WRITE);
    schema_migrate(store->writer);
    return db_end(store->writer, error);
}

static void settle(Txn *txn, void *context) {
    const Store *store = context;
    if (store->ledger)
        ledger_replay(store->ledger, txn);
    store_ensure_default_gallery(txn);
    txn->erased = true; /* a crash may have come between an erasure and its scrubbing */
}

/* A scrubbing that fails is tried again later, and is no reason not to serve. */
static bool settle_in(Store *store, GError **error) {
    int64_t committed = 0;
    bool settled = store_write(store, settle, store, &committed, error);
    if (committed)
        g_clear_error(error);
    return settled || committed;
}

static void free_reader(void *db) {
    db_free(db);
}

static Store *store_new(const char *location) {
    Store *store = g_new0(Store, 1);
    store->location = g_strdup(location);
    store->shared = db_is_postgres(location);
    store->claim = -1;
    store->tag = randombytes_uniform(1 << SUBJECT_TAG_BITS);
    store->writer = db_new(location, DB_WRITER);
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->turn, NULL);
    pthread_cond_init(&store->reader_returned, NULL);
    store->idle_readers = g_ptr_array_new_with_free_func(free_reader);
    for (int i = 0; i < (store->shared ? POSTGRES_READERS : SQLITE_READERS); i++)
        g_ptr_array_add(store->idle_readers, db_new(location, DB_READER));
    return store;
}

Store *store_open(const char *location, GError **error) {
    if (sodium_init() < 0)
        return cf_fail_null(error, CF_ERROR_IO, "there is no source of random numbers");
    g_autoptr(Store) store = store_new(location);
    bool opened = (store->shared || open_file(store, error)) && migrate(store, error) &&
                  settle_in(store, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    g_ptr_array_unref(store->idle_readers);
    db_free(store->writer); /* the last to close removes the log */
    ledger_close(store->ledger);
    if (store->claim >= 0)
        close(store->claim);
    pthread_mutex_destroy(&store->lock);
    pthread_cond_destroy(&store->turn);
    pthread_cond_destroy(&store->reader_returned);
    g_free(store->location);
    g_free(store);
}
