/* The table of the audit trail. */
#pragma once

#include "server/store/rows.h"
#include "server/store/store.h"

void store_add_audit(Txn *txn, const AuditEntry *entry);
GPtrArray *store_audit(Db *db, const AuditQuery *query);

/* Deletes some of the entries from before `time`; false once there are none. */
bool store_prune_audit(Db *db, int64_t time);
