/* The galleries, keys and audit trail of one daemon, on SQLite or PostgreSQL.
 *
 * Every call that takes a Service may be made from any thread, and may wait for the database
 * unless it says "from memory". A write is durable, and visible to the next search, when it
 * returns. Times are microseconds since 1970. Failures of the database are CF_ERROR_DISK_FULL,
 * CF_ERROR_IO or CF_ERROR_UNAVAILABLE. A write that fails has changed nothing, unless its message
 * says otherwise; see store_is_in_doubt(). Arguments are borrowed, and the caller owns what is
 * returned.
 *
 * A Service only opens, connects and closes its parts. Each part has its own state, and its header
 * says which threads enter it:
 *
 *   store/store.h       the database
 *   view.h              the model, the galleries' indexes and the keys, in memory
 *   filter.h            who passes the filters in use
 *   next_model.h        the model being switched to
 *   follower.h          keeps those three in step with the database (two threads)
 *   audit_queue.h       audit entries that wait for the disk
 *   maintenance.h       flushes them, and deletes what is left over (one thread)
 *   reembedder.h        does a model switch (one thread)
 *   duplicate_finder.h  compares everyone with everyone (one thread, once it is asked)
 *
 * Locks are taken from left to right. The filter cache's mutex, the audit queue's `lock` and the
 * store's mutex come last, with nothing taken under them.
 *
 *   follower's load_lock > follow_lock > view's lock > an index's lock
 *   follower's load_lock > next model's lock
 *   duplicate finder's lock > view's lock
 *   audit queue's flush_lock > (a write) > view's lock */
#pragma once

#include "server/gallery/duplicate_finder.h"
#include "server/gallery/follower.h"
#include "server/gallery/maintenance.h"

typedef struct Service Service;

typedef struct {
    const char *database; /* a file's path or a postgresql:// URL */
    /* As for cf_model_open(). NULL means the database's own model, or the built-in one in a new
     * database. Any other model than the database's is CF_ERROR_WRONG_MODEL. */
    const char *model;
    const char *network;  /* as for cf_model_open() */
    const char *provider; /* as for cf_extractor_open() */
    double max_staleness; /* seconds without word from PostgreSQL before searches stop; 0 means 5 */
    int audit_days;       /* how long the audit trail is kept; 0 means for ever */
    const char *backup_folder; /* cleared of unfinished backups at the start; may be NULL */
    LogFunction log;           /* for events in the background */
} ServiceOptions;

/* Migrates the database and loads the index. It starts threads, so block signals first. */
Service *service_open(const ServiceOptions *options, GError **error);
/* From now on no call waits long for another daemon's write or a restore. */
void service_prepare_to_close(Service *service);
void service_close(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_close)

/* The same service for a key with this filter, which may be NULL. To every call that is given it,
 * the people outside the filter do not exist; see store/subjects.h. End it with service_leave(),
 * before `whole` is closed. */
Service *service_within(const Service *whole, const char *filter, GError **error);
void service_leave(Service *service);

/* From memory: the model in force. The caller unrefs it. A call that is given one which has since
 * been replaced fails with CF_ERROR_WRONG_MODEL and changes nothing: ask again and start over. */
Engine *service_engine(Service *service);

/* From memory: CF_ERROR_UNAVAILABLE, with the reason, while searches are refused. */
bool service_check_health(Service *service, GError **error);

typedef struct {
    const char *database; /* "sqlite" or "postgresql" */
    size_t galleries, templates;
    double staleness;       /* seconds since the index was last known to be current */
    uint64_t audit_dropped; /* entries lost because the database took none for too long */
} ServiceStatus;

ServiceStatus service_status(Service *service); /* from memory */
/* The same, counting only the named galleries. The list ends with NULL; NULL itself means all. */
ServiceStatus service_status_of(Service *service, char *const *galleries);

/* Writes a consistent copy, a private SQLite file, while the service runs. The file appears whole
 * or not at all, and an existing one is CF_ERROR_CONFLICT. */
bool service_backup(Service *service, const char *path, GError **error);

/* Replaces the galleries and model in `database` with those in the SQLite file `backup`. What has
 * been erased or revoked in `database` stays so, and its keys and audit trail are kept. It needs
 * no Service. With a PostgreSQL URL it is also how an installation moves there. */
bool service_restore(const char *database, const char *backup, Restored *restored, GError **error);

/* What service_restore() would change. It writes nothing, and daemons may be running. */
bool service_preview_restore(const char *database, const char *backup, RestorePreview *preview,
                             GError **error);

/* The rest is for the operations in this folder. The parts are borrowed. */

Store *service_store(Service *service);
CurrentView *service_view(Service *service);
FilterCache *service_filters(Service *service);
NextModel *service_next_model(Service *service);
Follower *service_follower(Service *service);
AuditQueue *service_audit_queue(Service *service);
Maintenance *service_maintenance(Service *service);
DuplicateFinder *service_duplicate_finder(Service *service);

/* Those of its filter, or NULL. */
const GArray *service_conditions(const Service *service);
/* For lists and counts: who passes its filter. `*selection` stays NULL if it has none. */
bool service_select(Service *service, const char *gallery, Selection **selection, GError **error);

/* Does the work, records `audit` (or NULL) in the same transaction, and brings the view up to date.
 */
bool service_write(Service *service, Work work, void *context, Audit *audit, GError **error);

/* As store_read() and store_end_read(). After CF_ERROR_WRONG_MODEL, service_engine() has the new
 * model. */
Db *service_read(Service *service, DbMode mode);
bool service_end_read(Service *service, Db *db, GError **error);
