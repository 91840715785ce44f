#include "server/store/audit.h"

#include "server/store/catalog.h"
#include "server/store/subjects.h"

/* A few milliseconds of reading. */
enum { ENTRIES_PER_SCAN = 20000 };

int64_t store_gallery_ref(Db *db, const char *name) {
    if (g_str_equal(name, DEFAULT_GALLERY))
        return DEFAULT_GALLERY_REF;
    g_autoptr(Gallery) gallery = store_find_gallery(db, name);
    return gallery ? gallery->id : 0;
}

void store_add_audit(Txn *txn, const AuditEntry *entry) {
    db_insert(txn->db, "INSERT INTO audit VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
              as_integer(txn_new_id(txn)), as_integer(entry->time), as_text(entry->key),
              as_text(entry->action), as_text(entry->request), as_text(entry->outcome),
              as_reference(entry->subject_ref), as_reference(entry->gallery_ref),
              as_text(entry->liveness_test));
}

/* The entries from an id up to ?2, newest first: all of them (?1 is 0), or those of the subject ?1.
 * The second is written so that only the index by subject can serve it. */
#define OF_ALL(from) "id >= ?1 + " from " AND id < ?2 "
#define BY_ID "ORDER BY id DESC "
#define OF_SUBJECT(from)                                                                           \
    "subject IS NOT NULL AND (subject, id) >= (?1, " from ") AND (subject, id) < (?1, ?2) "
#define BY_SUBJECT "ORDER BY subject DESC, id DESC "

#define SELECT_SCAN_END(which, order) "SELECT id FROM audit WHERE " which order "LIMIT 1 OFFSET ?3"

#define FROM_ENTRIES                                                                               \
    "SELECT id, at, key_name, action, request, outcome, subject, gallery_id, "                     \
    "(SELECT name FROM subjects s WHERE s.id = coalesce("                                          \
    "(SELECT survivor FROM aliases a WHERE a.subject = audit.subject), audit.subject)), "          \
    "(SELECT name FROM galleries g WHERE g.id = audit.gallery_id), liveness_test "                 \
    "FROM audit WHERE "

#define SELECT_ENTRIES(which, order)                                                               \
    FROM_ENTRIES which "AND (?4 IS NULL OR key_name = ?4) AND (?5 IS NULL OR action = ?5) "        \
                       "AND (?6 IS NULL OR gallery_id = ?6) " order "LIMIT ?7"

/* The id of the oldest entry in a range that is short for each of the keys; 0 for the start. */
static int64_t scan_end(Db *db, bool by_subject, const DbValue *keys, size_t count,
                        int64_t before) {
    db_query_each(db,
                  by_subject ? SELECT_SCAN_END(OF_SUBJECT("0"), BY_SUBJECT)
                             : SELECT_SCAN_END(OF_ALL("0"), BY_ID),
                  keys, count, as_integer(before), as_integer(ENTRIES_PER_SCAN));
    int64_t end = 0;
    for (int64_t id; (id = db_next_integer(db));)
        end = MAX(end, id);
    return end;
}

static AuditEntry *read_entry(Db *db) {
    AuditEntry entry = {.id = db_integer(db, 0),
                        .time = db_integer(db, 1),
                        .key = db_string(db, 2),
                        .action = db_string(db, 3),
                        .request = db_string(db, 4),
                        .outcome = db_string(db, 5),
                        .subject_ref = db_integer(db, 6),
                        .gallery_ref = db_integer(db, 7),
                        .subject = db_string(db, 8),
                        .gallery = db_string(db, 9),
                        .liveness_test = db_string(db, 10)};
    if (entry.gallery_ref == DEFAULT_GALLERY_REF)
        entry.gallery = g_strdup(DEFAULT_GALLERY);
    return g_memdup2(&entry, sizeof entry);
}

static int newest_first(const void *a, const void *b) {
    int64_t first = (*(AuditEntry *const *)a)->id, second = (*(AuditEntry *const *)b)->id;
    return (first < second) - (first > second);
}

void store_scan_audit(Db *db, const AuditQuery *query, int64_t *before, GPtrArray *entries) {
    int64_t gallery = query->gallery ? store_gallery_ref(db, query->gallery) : 0;
    if (query->gallery && !gallery) {
        *before = 0;
        return;
    }
    g_autoptr(GArray) subjects = store_aliases(db, query->subject);
    g_array_append_val(subjects, query->subject);
    const DbValue *keys = db_integer_keys(db, (const int64_t *)subjects->data, subjects->len);
    int64_t end = scan_end(db, query->subject, keys, subjects->len, *before);
    db_query_each(db,
                  query->subject ? SELECT_ENTRIES(OF_SUBJECT("?3"), BY_SUBJECT)
                                 : SELECT_ENTRIES(OF_ALL("?3"), BY_ID),
                  keys, subjects->len, as_integer(*before), as_integer(end), as_text(query->key),
                  as_text(query->action), as_reference(gallery),
                  as_integer((int64_t)MIN(query->limit - entries->len, INT64_MAX)));
    while (db_next(db))
        g_ptr_array_add(entries, read_entry(db));
    g_ptr_array_sort(entries, newest_first);
    if (entries->len > query->limit)
        g_ptr_array_set_size(entries, (int)query->limit);
    *before = end;
}

GPtrArray *store_audit_after(Db *db, int64_t id, size_t limit) {
    GPtrArray *entries = g_ptr_array_new_with_free_func(audit_entry_free);
    db_query(db, FROM_ENTRIES "id > ?1 ORDER BY id LIMIT ?2", as_integer(id),
             as_integer((int64_t)limit));
    while (db_next(db))
        g_ptr_array_add(entries, read_entry(db));
    for (size_t i = 0; !db_reaches_everyone(db) && i < entries->len; i++) {
        AuditEntry *entry = entries->pdata[i];
        entry->beyond_reach = entry->subject_ref &&
                              !store_reaches_subject(db, store_survivor(db, entry->subject_ref));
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
