/* The thread for what no request waits for. Twice a second it flushes the audit queue. Once a
 * minute it finishes erasures that were cut short, and prunes the change log and the audit trail.
 * It has no lock, and any thread may call the last two functions. */
#pragma once

#include "server/gallery/audit_queue.h"
#include "server/gallery/background.h"

typedef struct Maintenance Maintenance;

/* It borrows the store and the queue. `audit_days` of 0 keeps the trail for ever. */
Maintenance *maintenance_new(Store *store, AuditQueue *audit, int audit_days,
                             Background background);
bool maintenance_start(Maintenance *maintenance, GError **error);
void maintenance_free(Maintenance *maintenance); /* as background_join() */

/* On the caller's thread: deletes what erased galleries and crops have left, in short writes. */
bool maintenance_purge(Maintenance *maintenance, GError **error);

/* Has freed memory given back to the system, once such work has paused. */
void maintenance_note_bulk_work(Maintenance *maintenance);
