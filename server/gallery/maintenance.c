#include "server/gallery/maintenance.h"

#include "server/store/audit.h"
#include "server/store/changes.h"
#include "server/store/erase.h"
#include "server/store/receipts.h"

#include <malloc.h>

enum { FLUSH_MILLISECONDS = 500, FLUSHES_PER_PRUNING = 120 };

struct Maintenance {
    Store *store;
    AuditQueue *audit;
    int audit_days;
    Background background;
    atomic_bool bulk_work; /* there was some since the last look */
};

static void purge_step(Txn *txn, void *more) {
    *(bool *)more = store_purge(txn);
}

bool maintenance_purge(Maintenance *maintenance, GError **error) {
    Db *db = store_read(maintenance->store, DB_READ);
    bool more = store_needs_purge(db);
    bool fine = store_end_read(maintenance->store, db, error);
    while (fine && more && background_pause(&maintenance->background, 0))
        fine = store_write(maintenance->store, purge_step, &more, NULL, error);
    return fine;
}

typedef struct {
    int audit_days;
    bool more;
} Pruning;

static void prune_step(Txn *txn, void *context) {
    Pruning *pruning = context;
    int64_t now = g_get_real_time();
    txn->may_use_reserve = pruning->audit_days > 0;
    store_prune_changes(txn->db, now - G_TIME_SPAN_HOUR);
    store_prune_receipts(txn->db, now - G_TIME_SPAN_DAY);
    pruning->more = pruning->audit_days > 0 &&
                    store_prune_audit(txn->db, now - pruning->audit_days * G_TIME_SPAN_DAY);
}

static bool purge_and_prune(Maintenance *maintenance, GError **error) {
    Pruning pruning = {maintenance->audit_days, true};
    bool fine = maintenance_purge(maintenance, error);
    while (fine && pruning.more && background_pause(&maintenance->background, 0))
        fine = store_write(maintenance->store, prune_step, &pruning, NULL, error);
    return fine;
}

/* An import or export leaves tens of megabytes that malloc would keep. */
static void trim_after_bulk_work(Maintenance *maintenance, bool *due) {
    bool busy = atomic_exchange(&maintenance->bulk_work, false);
    if (*due && !busy) {
        store_drop_cache(maintenance->store);
        malloc_trim(0);
    }
    *due = busy;
}

static void *run(void *context) {
    Maintenance *maintenance = context;
    bool trim_due = false;
    for (size_t round = 0; background_pause(&maintenance->background, FLUSH_MILLISECONDS);
         round++) {
        g_autoptr(GError) error = NULL;
        bool scrubbed = store_retry_scrub(maintenance->store, &error);
        bool flushed = audit_queue_flush(maintenance->audit, scrubbed ? &error : NULL) && scrubbed;
        /* Erasures must be finished on a full disk too, which takes no audit entries. */
        if ((flushed || error->code == CF_ERROR_DISK_FULL) &&
            (maintenance->background.problem || round % FLUSHES_PER_PRUNING == 0))
            purge_and_prune(maintenance, flushed ? &error : NULL);
        background_report(&maintenance->background, "writing to the database", error);
        trim_after_bulk_work(maintenance, &trim_due);
    }
    return NULL;
}

void maintenance_note_bulk_work(Maintenance *maintenance) {
    maintenance->bulk_work = true;
}

Maintenance *maintenance_new(Store *store, AuditQueue *audit, int audit_days,
                             Background background) {
    return g_memdup2(&(Maintenance){store, audit, audit_days, background}, sizeof(Maintenance));
}

bool maintenance_start(Maintenance *maintenance, GError **error) {
    return background_start(&maintenance->background, "maintenance", run, maintenance, error);
}

void maintenance_free(Maintenance *maintenance) {
    background_join(&maintenance->background);
    g_free(maintenance);
}
