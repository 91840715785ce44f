#include "server/gallery/duplicate_finder.h"
#include "server/gallery/private.h"
#include "server/store/backup.h"
#include "server/store/restore.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { DEFAULT_STALENESS_SECONDS = 5 };

void service_log(const Service *service, bool warning, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (service->log)
        service->log(warning, message);
}

void service_log_once(const Service *service, const char *doing, const GError *error, char **last) {
    if (g_strcmp0(*last, error ? error->message : NULL) == 0)
        return;
    service_log(service, error != NULL, "%s: %s", doing, error ? error->message : "working again");
    g_free(*last);
    *last = error ? g_strdup(error->message) : NULL;
}

bool service_pause(const Service *service, int milliseconds) {
    return poll(&(struct pollfd){.fd = service->stop, .events = POLLIN}, 1, milliseconds) <= 0;
}

bool service_await(const Service *service, int event) {
    struct pollfd events[] = {{.fd = service->stop, .events = POLLIN},
                              {.fd = event, .events = POLLIN}};
    while (!events[0].revents && eventfd_read(event, &(eventfd_t){0}) != 0)
        poll(events, G_N_ELEMENTS(events), -1);
    return service_pause(service, 0);
}

Engine *service_engine(Service *service) {
    pthread_rwlock_rdlock(&service->view_lock);
    Engine *engine = engine_ref(service->view->engine);
    pthread_rwlock_unlock(&service->view_lock);
    return engine;
}

Shelf *service_shelf(Service *service, const char *gallery) {
    pthread_rwlock_rdlock(&service->view_lock);
    Shelf *shelf = g_hash_table_lookup(service->view->shelves_by_name, gallery);
    if (shelf)
        shelf->references++;
    pthread_rwlock_unlock(&service->view_lock);
    return shelf;
}

static int64_t staleness(Service *service) {
    bool may_be_stale = store_is_shared(service->store) || service->behind;
    return may_be_stale ? g_get_monotonic_time() - service->confirmed : 0;
}

bool service_check_health(Service *service, GError **error) {
    if (service->behind || service->load_failed)
        return cf_fail(error, CF_ERROR_UNAVAILABLE, "the index is behind the database");
    if (staleness(service) > service->max_staleness)
        return cf_fail(error, CF_ERROR_UNAVAILABLE,
                       "the index has not been in step with the database for %.1f s",
                       (double)staleness(service) / G_USEC_PER_SEC);
    return true;
}

ServiceStatus service_status_of(Service *service, char *const *galleries) {
    ServiceStatus status = {.database = store_is_shared(service->store) ? "postgresql" : "sqlite",
                            .staleness = (double)staleness(service) / G_USEC_PER_SEC,
                            .audit_dropped = audit_dropped(service->audit)};
    pthread_rwlock_rdlock(&service->view_lock);
    GHashTableIter shelves;
    g_hash_table_iter_init(&shelves, service->view->shelves_by_name);
    for (void *name, *shelf; g_hash_table_iter_next(&shelves, &name, &shelf);) {
        if (galleries && !g_strv_contains((const char *const *)galleries, name))
            continue;
        status.galleries++;
        status.templates += cf_index_size(((Shelf *)shelf)->index);
    }
    pthread_rwlock_unlock(&service->view_lock);
    return status;
}

ServiceStatus service_status(Service *service) {
    return service_status_of(service, NULL);
}

typedef struct {
    Service *service;
    Work work;
    void *context;
    Audit *audit;
} AuditedWork;

static void run_audited(Txn *txn, void *context) {
    const AuditedWork *audited = context;
    audited->work(txn, audited->context);
    if (!audited->audit || audited->audit->recorded || !db_ok(txn->db))
        return;
    if (txn->subject)
        audited->audit->subject = txn->subject;
    audit_write(audited->service, txn, audited->audit);
}

/* A write whose catching up fails is still durable. Searches are refused until it is made up. */
bool service_write(Service *service, Work work, void *context, Audit *audit, GError **error) {
    int64_t committed = 0;
    g_autoptr(GError) cause = NULL;
    store_write(service->store, run_audited, &(AuditedWork){service, work, context, audit},
                &committed, &cause);
    if (committed && audit)
        audit->recorded = true;
    if (committed)
        service_catch_up(service, committed, NULL);
    else if (g_error_matches(cause, CF_ERROR, CF_ERROR_WRONG_MODEL))
        service_adopt_model(service, 0, NULL);
    if (!cause)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool service_end_read(Service *service, Db *db, GError **error) {
    bool replaced = db_status(db) == CF_ERROR_WRONG_MODEL;
    bool read = store_end_read(service->store, db, error);
    if (replaced)
        service_adopt_model(service, 0, NULL);
    return read;
}

static bool start_threads(Service *service, GError **error) {
    void *(*const bodies[SERVICE_THREADS])(void *) = {follow_changes, load_switched_models,
                                                      keep_house, carry_switch};
    int cause =
        service->stop < 0 || service->switch_wanted < 0 || service->load_wanted < 0 ? EMFILE : 0;
    for (int i = 0; i < SERVICE_THREADS && !cause; i++) {
        cause = pthread_create(&service->threads[i], NULL, bodies[i], service);
        service->thread_count += !cause;
    }
    return !cause || cf_fail(error, CF_ERROR_IO, "cannot start a thread: %s", g_strerror(cause));
}

static Service *service_new(const ServiceOptions *options) {
    Service *service = g_new0(Service, 1);
    double seconds =
        options->max_staleness > 0 ? options->max_staleness : DEFAULT_STALENESS_SECONDS;
    service->max_staleness = (int64_t)(seconds * G_USEC_PER_SEC);
    service->provider = g_strdup(options->provider);
    service->audit_days = options->audit_days;
    service->log = options->log;
    service->view_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_mutex_init(&service->follow_lock, NULL);
    pthread_mutex_init(&service->load_lock, NULL);
    pthread_mutex_init(&service->next_lock, NULL);
    service->follower = db_new(options->database, DB_READER);
    service->filters = filter_cache_new();
    service->audit = audit_queue_new();
    service->duplicates = duplicate_finder_new(service);
    service->stop = eventfd(0, EFD_CLOEXEC);
    service->switch_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    service->load_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return service;
}

Service *service_open(const ServiceOptions *options, GError **error) {
    g_autoptr(Service) service = service_new(options);
    if (options->backup_folder && store_remove_unfinished_backups(options->backup_folder))
        service_log(service, false, "removed the unfinished backups that a crash had left");
    service->store = store_open(options->database, false, error);
    /* The second round takes in what was written while the first one loaded. */
    bool ready = service->store && service_choose_model(service, options, error) &&
                 service_catch_up(service, 0, error) && service_catch_up(service, 0, error) &&
                 start_threads(service, error);
    return ready ? g_steal_pointer(&service) : NULL;
}

void service_prepare_to_close(Service *service) {
    if (service->store)
        store_stop_waiting(service->store);
}

void service_close(Service *service) {
    if (!service)
        return;
    service_prepare_to_close(service);
    eventfd_write(service->stop, 1);
    duplicate_finder_free(service->duplicates);
    for (int i = 0; i < service->thread_count; i++)
        pthread_join(service->threads[i], NULL);
    g_autoptr(GError) error = NULL;
    if (!audit_flush(service, &error))
        service_log(service, true, "the end of the audit trail is lost: %s", error->message);
    db_free(service->follower);
    store_close(service->store);
    view_free(service->view);
    engine_unref(service->next_engine);
    filter_cache_free(service->filters);
    audit_queue_free(service->audit);
    close(service->stop);
    close(service->switch_wanted);
    close(service->load_wanted);
    pthread_mutex_destroy(&service->follow_lock);
    pthread_mutex_destroy(&service->load_lock);
    pthread_mutex_destroy(&service->next_lock);
    g_free(service->provider);
    g_free(service);
}

bool service_backup(Service *service, const char *path, GError **error) {
    audit_flush(service, NULL); /* a full disk is no reason to do without a backup */
    return store_backup(service->store, path, error);
}

bool service_restore(const char *database, const char *backup, Restored *restored, GError **error) {
    return store_restore(database, backup, restored, error);
}

bool service_preview_restore(const char *database, const char *backup, RestorePreview *preview,
                             GError **error) {
    return store_preview_restore(database, backup, preview, error);
}
