#include "server/gallery/service.h"

#include "server/gallery/model_choice.h"
#include "server/gallery/reembedder.h"
#include "server/store/backup.h"
#include "server/store/restore.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum { DEFAULT_STALENESS_SECONDS = 5 };

/* In the order in which they are made. Each part borrows some of those before it. */
struct Service {
    Store *store;
    char *provider;
    LogFunction log;
    int stop; /* an eventfd that ends the background threads */
    CurrentView view;
    FilterCache *filters;
    NextModel next_model;
    AuditQueue *audit;
    Follower *follower;
    Maintenance *maintenance;
    Reembedder *reembedder;
    DuplicateFinder *duplicates;
};

Store *service_store(Service *service) {
    return service->store;
}

CurrentView *service_view(Service *service) {
    return &service->view;
}

FilterCache *service_filters(Service *service) {
    return service->filters;
}

NextModel *service_next_model(Service *service) {
    return &service->next_model;
}

Follower *service_follower(Service *service) {
    return service->follower;
}

AuditQueue *service_audit_queue(Service *service) {
    return service->audit;
}

Maintenance *service_maintenance(Service *service) {
    return service->maintenance;
}

DuplicateFinder *service_duplicate_finder(Service *service) {
    return service->duplicates;
}

Engine *service_engine(Service *service) {
    return current_view_engine(&service->view);
}

bool service_check_health(Service *service, GError **error) {
    return follower_check_health(service->follower, error);
}

ServiceStatus service_status_of(Service *service, char *const *galleries) {
    ServiceStatus status = {.database = store_is_shared(service->store) ? "postgresql" : "sqlite",
                            .staleness =
                                (double)follower_staleness(service->follower) / G_USEC_PER_SEC,
                            .audit_dropped = audit_queue_dropped(service->audit)};
    current_view_count(&service->view, galleries, &status.galleries, &status.templates);
    return status;
}

ServiceStatus service_status(Service *service) {
    return service_status_of(service, NULL);
}

typedef struct {
    AuditQueue *queue;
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
    audit_write(audited->queue, txn, audited->audit);
}

bool service_write(Service *service, Work work, void *context, Audit *audit, GError **error) {
    AuditedWork audited = {service->audit, work, context, audit};
    bool committed = false;
    bool written = follower_write(service->follower, run_audited, &audited, &committed, error);
    if (committed && audit)
        audit->recorded = true;
    return written;
}

Db *service_read(Service *service, DbMode mode) {
    return store_read(service->store, mode);
}

bool service_end_read(Service *service, Db *db, GError **error) {
    bool replaced = db_status(db) == CF_ERROR_WRONG_MODEL;
    bool read = store_end_read(service->store, db, error);
    if (replaced)
        follower_adopt_model(service->follower, 0, NULL);
    return read;
}

/* It takes the store and the engine, which may be NULL, over. */
static Service *service_new(Store *store, Engine *engine, const ServiceOptions *options) {
    double seconds =
        options->max_staleness > 0 ? options->max_staleness : DEFAULT_STALENESS_SECONDS;
    int64_t max_staleness = (int64_t)(seconds * G_USEC_PER_SEC);
    Service *service = g_new(Service, 1);
    *service = (Service){store, g_strdup(options->provider), options->log, eventfd(0, EFD_CLOEXEC)};
    Background background = {service->stop, service->log};
    current_view_init(&service->view, view_of_engine(engine));
    service->filters = filter_cache_new();
    next_model_init(&service->next_model, store, service->provider);
    service->audit = audit_queue_new(store, &service->view);
    service->follower = follower_new(store, &service->view, service->filters, &service->next_model,
                                     max_staleness, background);
    service->maintenance = maintenance_new(store, service->audit, options->audit_days, background);
    service->reembedder =
        reembedder_new(store, service->follower, &service->next_model, max_staleness, background);
    service->duplicates = duplicate_finder_new(store, &service->view);
    return service;
}

Service *service_open(const ServiceOptions *options, GError **error) {
    if (options->backup_folder && store_remove_unfinished_backups(options->backup_folder))
        background_log(options->log, false, "removed the unfinished backups that a crash had left");
    g_autoptr(Store) store = store_open(options->database, false, error);
    g_autoptr(Engine) engine = NULL;
    ModelChoice choice = {options->model, options->network, options->provider, options->log};
    if (!store || !model_choose(store, &choice, &engine, error))
        return NULL;
    g_autoptr(Service) service =
        service_new(g_steal_pointer(&store), g_steal_pointer(&engine), options);
    bool started = follower_start(service->follower, error) &&
                   maintenance_start(service->maintenance, error) &&
                   reembedder_start(service->reembedder, error);
    return started ? g_steal_pointer(&service) : NULL;
}

void service_prepare_to_close(Service *service) {
    store_stop_waiting(service->store);
}

void service_close(Service *service) {
    if (!service)
        return;
    service_prepare_to_close(service);
    eventfd_write(service->stop, 1);
    duplicate_finder_free(service->duplicates);
    reembedder_free(service->reembedder);
    maintenance_free(service->maintenance);
    follower_free(service->follower);
    g_autoptr(GError) error = NULL;
    if (!audit_queue_flush(service->audit, &error))
        background_log(service->log, true, "the end of the audit trail is lost: %s",
                       error->message);
    audit_queue_free(service->audit);
    next_model_clear(&service->next_model);
    filter_cache_free(service->filters);
    current_view_clear(&service->view);
    close(service->stop);
    g_free(service->provider);
    store_close(service->store);
    g_free(service);
}

bool service_backup(Service *service, const char *path, GError **error) {
    audit_queue_flush(service->audit, NULL); /* a full disk is no reason to do without a backup */
    return store_backup(service->store, path, error);
}

bool service_restore(const char *database, const char *backup, Restored *restored, GError **error) {
    return store_restore(database, backup, restored, error);
}

bool service_preview_restore(const char *database, const char *backup, RestorePreview *preview,
                             GError **error) {
    return store_preview_restore(database, backup, preview, error);
}
