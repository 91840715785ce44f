/* What no request waits for: the audit trail's flushes, unfinished erasures, and pruning. */
#include "server/gallery/private.h"
#include "server/store/changes.h"
#include "server/store/erase.h"
#include "server/store/trail.h"

#include <malloc.h>

enum { FLUSH_MILLISECONDS = 500, FLUSHES_PER_TIDYING = 120 };

static void sweep_step(Txn *txn, void *more) {
    *(bool *)more = store_sweep(txn);
}

bool service_sweep(Service *service, GError **error) {
    Db *db = store_read(service->store, DB_READ);
    bool more = store_needs_sweep(db);
    bool fine = store_end_read(service->store, db, error);
    while (fine && more && service_pause(service, 0))
        fine = store_write(service->store, sweep_step, &more, NULL, error);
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

static bool tidy(Service *service, GError **error) {
    Pruning pruning = {service->audit_days, true};
    bool fine = service_sweep(service, error);
    while (fine && pruning.more && service_pause(service, 0))
        fine = store_write(service->store, prune_step, &pruning, NULL, error);
    return fine;
}

/* An import or export leaves tens of megabytes that malloc would keep. */
static void trim_after_bulk_work(Service *service, bool *due) {
    bool busy = atomic_exchange(&service->bulk_work, false);
    if (*due && !busy) {
        store_drop_cache(service->store);
        malloc_trim(0);
    }
    *due = busy;
}

void *keep_house(void *context) {
    Service *service = context;
    bool trim_due = false;
    g_autofree char *problem = NULL;
    for (size_t round = 0; service_pause(service, FLUSH_MILLISECONDS); round++) {
        g_autoptr(GError) error = NULL;
        bool flushed = store_retry_scrub(service->store, &error) && audit_flush(service, &error);
        /* Erasures must be finished on a full disk too, which takes no audit entries. */
        if ((flushed || error->code == CF_ERROR_DISK_FULL) &&
            (problem || round % FLUSHES_PER_TIDYING == 0))
            tidy(service, flushed ? &error : NULL);
        service_log_once(service, "writing to the database", error, &problem);
        trim_after_bulk_work(service, &trim_due);
    }
    return NULL;
}
