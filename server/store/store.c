#include "server/store/store.h"

#include "server/store/catalog.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"
#include "server/store/writer.h"

#include <pthread.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SQLITE_READERS = 32, POSTGRES_READERS = 8 };

struct Store {
    char *location;
    Writer writer;

    pthread_mutex_t lock;
    pthread_cond_t turn, reader_returned;
    WriteJob *first, *last;
    bool leading;
    GPtrArray *idle_readers; /* a stack, so that the warmest is used */
};

/* Called with the lock held. */
static void lead(Store *store) {
    WriteJob *jobs = g_steal_pointer(&store->first);
    store->leading = true;
    pthread_mutex_unlock(&store->lock);
    writer_run(&store->writer, jobs);
    pthread_mutex_lock(&store->lock);
    for (WriteJob *job = jobs; job; job = job->next)
        job->done = true;
    store->leading = false;
    pthread_cond_broadcast(&store->turn);
}

static bool submit(Store *store, WriteJob *job, GError **error) {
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
    WriteJob job = {.work = work, .context = context};
    bool written = submit(store, &job, error);
    if (last_change)
        *last_change = job.last_change;
    return written;
}

bool store_use_writer(Store *store, bool (*use)(Db *db, void *context, GError **error),
                      void *context, GError **error) {
    return submit(store, &(WriteJob){.use = use, .context = context}, error);
}

static bool drop_cache(Db *db, G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error) {
    sqlite_drop_cache(db);
    return true;
}

void store_drop_cache(Store *store) {
    if (!store_is_shared(store))
        store_use_writer(store, drop_cache, NULL, NULL);
}

static bool scrub(G_GNUC_UNUSED Db *db, void *writer, GError **error) {
    return writer_scrub(writer, error);
}

bool store_retry_scrub(Store *store, GError **error) {
    return !store->writer.unscrubbed || store_use_writer(store, scrub, &store->writer, error);
}

void store_stop_waiting(Store *store) {
    store->writer.stopping = true;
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
    return store->writer.shared;
}

const char *store_location(const Store *store) {
    return store->location;
}

bool store_check_path(const char *path, GError **error) {
    return !(strstr(path, ":/") || strstr(path, "password=")) ||
           cf_fail(error, CF_ERROR_INVALID,
                   "the database must be a file's path or a URL that starts with postgresql://");
}

/* Nothing is written until the file is known to be ours and not too new. */
static bool open_file(Writer *writer, GError **error) {
    if (!store_check_path(writer->location, error))
        return false;
    writer->file = sqlite_claim(writer->location, true, error);
    if (writer->file < 0)
        return false;
    writer->reserve = reserve_open(writer->location);
    db_begin(writer->db, DB_READ);
    schema_check(writer->db);
    if (!db_end(writer->db, error))
        return false;
    fchmod(writer->file, 0600);
    writer->erasure_log = erasure_log_open(writer->location, error);
    return writer->erasure_log && sqlite_prepare_file(writer->db, error);
}

static void recover(Txn *txn, void *context) {
    const Store *store = context;
    if (store->writer.erasure_log)
        erasure_log_replay(store->writer.erasure_log, txn);
    store_ensure_default_gallery(txn);
    txn->erased = true; /* a crash may have come between an erasure and its scrubbing */
}

/* A scrubbing that fails is tried again later, and is no reason not to serve. */
static bool run_recovery(Store *store, GError **error) {
    int64_t committed = 0;
    bool settled = store_write(store, recover, store, &committed, error);
    if (committed)
        g_clear_error(error);
    return settled || committed;
}

static void free_reader(void *db) {
    db_free(db);
}

static Store *store_new(const char *location, bool patient) {
    Store *store = g_new0(Store, 1);
    store->location = g_strdup(location);
    store->writer = (Writer){.db = db_new(location, DB_WRITER),
                             .location = store->location,
                             .shared = db_is_postgres(location),
                             .patient = patient,
                             .tag = randombytes_uniform(1 << SUBJECT_TAG_BITS),
                             .file = -1};
    randombytes_buf(&store->writer.name, sizeof store->writer.name);
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->turn, NULL);
    pthread_cond_init(&store->reader_returned, NULL);
    store->idle_readers = g_ptr_array_new_with_free_func(free_reader);
    for (int i = 0; i < (store->writer.shared ? POSTGRES_READERS : SQLITE_READERS); i++)
        g_ptr_array_add(store->idle_readers, db_new(location, DB_READER));
    return store;
}

Store *store_open(const char *location, bool patient, GError **error) {
    if (sodium_init() < 0)
        return cf_fail_null(error, CF_ERROR_IO, "there is no source of random numbers");
    g_autoptr(Store) store = store_new(location, patient);
    bool opened = (store->writer.shared || open_file(&store->writer, error)) &&
                  writer_migrate(&store->writer, error) && run_recovery(store, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    g_ptr_array_unref(store->idle_readers);
    db_free(store->writer.db); /* the last to close removes the log */
    erasure_log_close(store->writer.erasure_log);
    reserve_close(store->writer.reserve);
    if (store->writer.file >= 0)
        close(store->writer.file);
    pthread_mutex_destroy(&store->lock);
    pthread_cond_destroy(&store->turn);
    pthread_cond_destroy(&store->reader_returned);
    g_free(store->location);
    g_free(store);
}
