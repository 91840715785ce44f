/* The table of the audit trail. It holds subjects and galleries by id, and no names of either. */
#pragma once

#include "server/store/rows.h"
#include "server/store/txn.h"

/* An entry's `gallery_ref` for "default", whose own id changes when it is emptied. */
enum { DEFAULT_GALLERY_REF = 1 };

/* The `gallery_ref` for a name; 0 if there is no such gallery. */
int64_t store_gallery_ref(Db *db, const char *name);

void store_add_audit(Txn *txn, const AuditEntry *entry);

/* Looks at a bounded range of the entries before `*before`, and adds to `entries` those that the
 * query chooses, newest first, until it holds `query->limit`. It moves `*before` past the range,
 * and to 0 at the trail's start. So a rare kind of entry is found by many short reads. */
void store_scan_audit(Db *db, const AuditQuery *query, int64_t *before, GPtrArray *entries);

/* Deletes some of the entries from before `time`; false once there are none. */
bool store_prune_audit(Db *db, int64_t time);

/* The first `limit` entries after `id`, oldest first. The caller owns the array. */
GPtrArray *store_audit_after(Db *db, int64_t id, size_t limit);
