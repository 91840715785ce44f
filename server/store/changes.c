#include "server/store/changes.h"

void store_log_change(Txn *txn, Change change) {
    txn->state.last_change = txn_new_id(txn);
    db_insert(txn->db, "INSERT INTO changes VALUES (?1, ?2, ?3, ?4, ?5)",
              as_integer(txn->state.last_change), as_integer(change.kind),
              as_integer(change.gallery), as_integer(change.target), as_integer(change.subject));
}

void store_log_catalog_change(Txn *txn) {
    store_log_change(txn, (Change){.kind = CHANGE_CATALOG});
}

GArray *store_changes_after(Db *db, int64_t last) {
    db_query(db, "SELECT id FROM changes WHERE id = ?1", as_integer(last));
    if (!db_next(db))
        return NULL;
    db_query(db,
             "SELECT kind, gallery, target, subject FROM changes WHERE id > ?1 AND kind <> ?2 "
             "ORDER BY id",
             as_integer(last), as_integer(CHANGE_ADDED));
    GArray *changes = g_array_sized_new(false, false, sizeof(Change), 1);
    while (db_next(db)) {
        Change change = {(ChangeKind)db_integer(db, 0), db_integer(db, 1), db_integer(db, 2),
                         db_integer(db, 3)};
        g_array_append_val(changes, change);
    }
    return changes;
}

void store_prune_changes(Db *db, int64_t time) {
    db_run(db, "DELETE FROM changes WHERE id < (SELECT max(id) FROM changes WHERE id < ?1)",
           as_integer(time));
}
