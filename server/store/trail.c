#include "server/store/trail.h"

void store_add_audit(Txn *txn, const AuditEntry *entry) {
    db_insert(txn->db, "INSERT INTO audit VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
              as_integer(txn_new_id(txn)), as_integer(entry->time), as_text(entry->key),
              as_text(entry->action), as_text(entry->request), as_text(entry->gallery),
              as_text(entry->outcome), as_reference(entry->subject_ref));
}

#define SELECT_AUDIT(condition)                                                                    \
    "SELECT id, at, key_name, action, request, gallery, outcome, subject, "                        \
    "(SELECT name FROM subjects s WHERE s.id = audit.subject) FROM audit WHERE " condition         \
    " AND (?3 IS NULL OR key_name = ?3) AND (?4 IS NULL OR action = ?4) "                          \
    "AND (?5 IS NULL OR gallery = ?5) "

GPtrArray *store_audit(Db *db, const AuditQuery *query) {
    db_query(db,
             query->subject
                 ? SELECT_AUDIT("subject = ?1 AND id + 0 < ?2") "ORDER BY id + 0 DESC LIMIT ?6"
                 : SELECT_AUDIT("id > ?1 AND id < ?2") "ORDER BY id DESC LIMIT ?6",
             as_integer(query->subject), as_integer(query->before ? query->before : INT64_MAX),
             as_text(query->key), as_text(query->action), as_text(query->gallery),
             as_integer((int64_t)MIN(query->limit, INT64_MAX)));
    GPtrArray *entries = g_ptr_array_new_with_free_func(audit_entry_free);
    while (db_next(db)) {
        AuditEntry entry = {db_integer(db, 0), db_integer(db, 1), db_string(db, 2),
                            db_string(db, 3),  db_string(db, 4),  db_string(db, 5),
                            db_string(db, 6),  db_integer(db, 7), db_string(db, 8)};
        g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    }
    return entries;
}

bool store_prune_audit(Db *db, int64_t time) {
    db_query(db, "SELECT id FROM audit WHERE id < ?1 ORDER BY id LIMIT 1 OFFSET 20000",
             as_integer(time));
    int64_t end = db_next_integer(db);
    db_run(db, "DELETE FROM audit WHERE id < ?1", as_integer(end ? end : time));
    return end != 0;
}
