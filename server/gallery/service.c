#include "server/gallery/service.h"

#include "server/gallery/model_choice.h"
#include "server/gallery/reembedder.h"
#include "server/store/backup.h"
#include "server/store/restore.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum { DEFAULT_STALENESS_SECONDS = 5 };

/* In the order in which they are made. Each part borrows some of those before it. */
typedef struct {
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
} Parts;

struct Service {
    Parts *parts;
    GArray *conditions; /* of the filter that it is held to, or NULL */
};

Service *service_within(const Service *whole, const char *filter, GError **error) {
    Service service = {whole->parts, filter ? conditions_parse(filter, error) : NULL};
    return filter && !service.conditions ? NULL : g_memdup2(&service, sizeof service);
}

void service_leave(Service *service) {
    g_clear_pointer(&service->conditions, g_array_unref);
    g_free(service);
}

const GArray *service_conditions(const Service *service) {
    return service->conditions;
}

static bool passes(const void *context, const char *metadata) {
    const GArray *conditions = context;
    return conditions_hold((const Condition *)conditions->data, conditions->len, metadata);
}

static Reach reach_of(const Service *service) {
    return (Reach){service->conditions ? passes : NULL, service->conditions};
}

bool service_select(Service *service, const char *gallery, Selection **selection, GError **error) {
    const GArray *conditions = service->conditions;
    if (!conditions)
        return true;
    g_autoptr(GalleryIndex) index = current_view_index(service_view(service), gallery);
    FilterTarget from = {service_filters(service), service_store(service), index};
    *selection =
        index ? filter_select(&from, (const Condition *)conditions->data, conditions->len, error)
              : selection_new();
    return *selection;
}

Store *service_store(Service *service) {
    return service->parts->store;
}

CurrentView *service_view(Service *service) {
    return &service->parts->view;
}

FilterCache *service_filters(Service *service) {
    return service->parts->filters;
}

NextModel *service_next_model(Service *service) {
    return &service->parts->next_model;
}

Follower *service_follower(Service *service) {
    return service->parts->follower;
}

AuditQueue *service_audit_queue(Service *service) {
    return service->parts->audit;
}

Maintenance *service_maintenance(Service *service) {
    return service->parts->maintenance;
}

DuplicateFinder *service_duplicate_finder(Service *service) {
    return service->parts->duplicates;
}

Engine *service_engine(Service *service) {
    return current_view_engine(&service->parts->view);
}

bool service_check_health(Service *service, GError **error) {
    return follower_check_health(service->parts->follower, error);
}

ServiceStatus service_status_of(Service *service, char *const *galleries) {
    ServiceStatus status = {
        .database = store_is_shared(service->parts->store) ? "postgresql" : "sqlite",
        .staleness = (double)follower_staleness(service->parts->follower) / G_USEC_PER_SEC,
        .audit_dropped = audit_queue_dropped(service->parts->audit)};
    current_view_count(&service->parts->view, galleries, &status.galleries, &status.templates);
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
    db_set_reach(txn->db, reach_of(audited->service));
    audited->work(txn, audited->context);
    db_set_reach(txn->db, (Reach){0}); /* other keys' writes share the transaction */
    if (!audited->audit || audited->audit->recorded || !db_ok(txn->db))
        return;
    if (txn->subject)
        audited->audit->subject = txn->subject;
    audit_write(service_audit_queue(audited->service), txn, audited->audit);
}

bool service_write(Service *service, Work work, void *context, Audit *audit, GError **error) {
    AuditedWork audited = {service, work, context, audit};
    bool committed = false;
    bool written =
        follower_write(service->parts->follower, run_audited, &audited, &committed, error);
    if (committed && audit)
        audit->recorded = true;
    return written;
}

Db *service_read(Service *service, DbMode mode) {
    Db *db = store_read(service->parts->store, mode);
    db_set_reach(db, reach_of(service));
    return db;
}

bool service_end_read(Service *service, Db *db, GError **error) {
    bool replaced = db_status(db) == CF_ERROR_WRONG_MODEL;
    bool read = store_end_read(service->parts->store, db, error);
    if (replaced)
        follower_adopt_model(service->parts->follower, 0, NULL);
    return read;
}

/* It takes the store and the engine, which may be NULL, over. */
static Service *service_new(Store *store, Engine *engine, const ServiceOptions *options) {
    double seconds =
        options->max_staleness > 0 ? options->max_staleness : DEFAULT_STALENESS_SECONDS;
    int64_t max_staleness = (int64_t)(seconds * G_USEC_PER_SEC);
    Parts *parts = g_new(Parts, 1);
    *parts = (Parts){store, g_strdup(options->provider), options->log, eventfd(0, EFD_CLOEXEC)};
    Background background = {parts->stop, parts->log};
    current_view_init(&parts->view, view_of_engine(engine));
    parts->filters = filter_cache_new();
    next_model_init(&parts->next_model, store, parts->provider);
    parts->audit = audit_queue_new(store, &parts->view);
    parts->follower = follower_new(store, &parts->view, parts->filters, &parts->next_model,
                                   max_staleness, background);
    parts->maintenance = maintenance_new(store, parts->audit, options->audit_days, background);
    parts->reembedder =
        reembedder_new(store, parts->follower, &parts->next_model, max_staleness, background);
    parts->duplicates = duplicate_finder_new(store, &parts->view);
    return g_memdup2(&(Service){parts}, sizeof(Service));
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
    bool started = follower_start(service->parts->follower, error) &&
                   maintenance_start(service->parts->maintenance, error) &&
                   reembedder_start(service->parts->reembedder, error);
    return started ? g_steal_pointer(&service) : NULL;
}

void service_prepare_to_close(Service *service) {
    store_stop_waiting(service->parts->store);
}

void service_close(Service *service) {
    if (!service)
        return;
    service_prepare_to_close(service);
    Parts *parts = service->parts;
    eventfd_write(parts->stop, 1);
    duplicate_finder_free(parts->duplicates);
    reembedder_free(parts->reembedder);
    maintenance_free(parts->maintenance);
    follower_free(parts->follower);
    g_autoptr(GError) error = NULL;
    if (!audit_queue_flush(parts->audit, &error))
        background_log(parts->log, true, "the end of the audit trail is lost: %s", error->message);
    audit_queue_free(parts->audit);
    next_model_clear(&parts->next_model);
    filter_cache_free(parts->filters);
    current_view_clear(&parts->view);
    close(parts->stop);
    g_free(parts->provider);
    store_close(parts->store);
    g_free(parts);
    service_leave(service);
}

bool service_backup(Service *service, const char *path, GError **error) {
    /* A full disk is no reason to do without a backup. */
    audit_queue_flush(service->parts->audit, NULL);
    return store_backup(service->parts->store, path, error);
}

bool service_restore(const char *database, const char *backup, Restored *restored, GError **error) {
    return store_restore(database, backup, restored, error);
}

bool service_preview_restore(const char *database, const char *backup, RestorePreview *preview,
                             GError **error) {
    return store_preview_restore(database, backup, preview, error);
}
