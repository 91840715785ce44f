#include "server/store/subjects.h"

#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/terms.h"

#define SELECT_SUBJECTS "SELECT id, name, metadata, created FROM subjects "

static void read_subjects(Db *db, size_t count, Subject **found) {
    for (size_t i = 0; i < count; i++)
        found[i] = NULL;
    while (db_next(db)) {
        Subject subject = {db_integer(db, 0), db_string(db, 1), db_string(db, 2), db_integer(db, 3),
                           0};
        found[db_key_index(db)] = g_memdup2(&subject, sizeof subject);
    }
}

void store_find_subjects(Db *db, int64_t gallery, const char *const *names, size_t count,
                         Subject **found) {
    const DbValue *keys = db_text_keys(db, names, count);
    db_query_each(db, SELECT_SUBJECTS "WHERE name = ?1 AND gallery = ?2", keys, count,
                  as_integer(gallery));
    read_subjects(db, count, found);
}

Subject *store_find_subject(Db *db, int64_t gallery, const char *name) {
    Subject *subject = NULL;
    store_find_subjects(db, gallery, &name, 1, &subject);
    if (subject)
        store_check_holder(db, subject);
    return subject;
}

Subject *store_need_subject(Db *db, int64_t gallery, const char *name) {
    g_autoptr(Subject) subject = NULL;
    store_find_subjects(db, gallery, &name, 1, &subject);
    if (subject && db_reaches(db, subject->metadata))
        return g_steal_pointer(&subject);
    db_fail(db, CF_ERROR_NOT_FOUND, "there is no such subject");
    return NULL;
}

void store_get_subjects(Db *db, const int64_t *ids, size_t count, Subject **found) {
    const DbValue *keys = db_integer_keys(db, ids, count);
    db_query_each(db, SELECT_SUBJECTS "WHERE id = ?1", keys, count);
    read_subjects(db, count, found);
}

bool store_reaches_subject(Db *db, int64_t id) {
    if (db_reaches_everyone(db))
        return true;
    g_autoptr(Subject) subject = NULL;
    store_get_subjects(db, &id, 1, &subject);
    return subject && db_reaches(db, subject->metadata);
}

void store_check_holder(Db *db, const Subject *holder) {
    if (!db_reaches(db, holder->metadata))
        db_fail(db, CF_ERROR_FORBIDDEN, "subject: someone outside this key's filter has that name");
}

static void check_new_metadata(Db *db, const char *metadata) {
    if (!db_reaches(db, metadata))
        db_fail(db, CF_ERROR_FORBIDDEN,
                "metadata: the subject would lie outside this key's filter, which /whoami shows");
}

GArray *store_subjects_named(Db *db, int64_t gallery, const char *name) {
    db_query(db, "SELECT id FROM galleries WHERE id BETWEEN ?1 AND ?2", as_integer(gallery),
             as_integer(gallery ? gallery : INT64_MAX));
    g_autoptr(GArray) galleries = db_integers(db);
    const DbValue *keys = db_integer_keys(db, (const int64_t *)galleries->data, galleries->len);
    db_query_each(db, "SELECT id, metadata FROM subjects WHERE gallery = ?1 AND name = ?2", keys,
                  galleries->len, as_text(name));
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    for (int64_t id; (id = db_next_integer(db));)
        if (db_reaches(db, db_text(db, 1)))
            g_array_append_val(ids, id);
    return ids;
}

void store_count_templates(Db *db, Subject *const *subjects, size_t count) {
    g_autofree DbValue *keys = g_new(DbValue, count + 1);
    for (size_t i = 0; i < count; i++)
        keys[i] = as_integer(subjects[i]->ref);
    db_query_each(db, "SELECT count(*) FROM templates WHERE subject = ?1", keys, count);
    while (db_next(db))
        subjects[db_key_index(db)]->templates = db_integer(db, 0);
}

void store_query_names(Db *db, int64_t gallery, const char *after, size_t limit) {
    db_query(db,
             "SELECT id, name FROM subjects WHERE gallery = ?1 AND name > ?2 "
             "ORDER BY name LIMIT ?3",
             as_integer(gallery), as_text(after), as_integer((int64_t)limit));
}

bool store_next_name(Db *db, NameRow *row) {
    if (!db_next(db))
        return false;
    *row = (NameRow){db_integer(db, 0), db_text(db, 1)};
    return true;
}

void store_query_subject_ids(Db *db, int64_t gallery) {
    db_query(db, "SELECT id FROM subjects WHERE gallery = ?1", as_integer(gallery));
}

int64_t store_next_subject_id(Db *db) {
    return db_next_integer(db);
}

void store_put_subject(Db *db, int64_t gallery, const Subject *subject) {
    db_insert(db, "INSERT INTO subjects VALUES (?1, ?2, ?3, ?4, ?5)", as_integer(subject->ref),
              as_integer(gallery), as_text(subject->name), as_text(subject->metadata),
              as_integer(subject->created));
    store_add_terms(db, gallery, subject->ref, subject->metadata);
}

void store_add_subject(Txn *txn, int64_t gallery, Subject *subject) {
    check_new_metadata(txn->db, subject->metadata);
    subject->ref = txn_new_subject_id(txn);
    store_put_subject(txn->db, gallery, subject);
}

void store_rename_subject(Txn *txn, int64_t gallery, int64_t id, const char *name) {
    db_run(txn->db, "UPDATE subjects SET name = ?2 WHERE id = ?1", as_integer(id), as_text(name));
    store_log_change(txn, (Change){CHANGE_METADATA, gallery, 0, id});
}

void store_set_subject_metadata(Txn *txn, int64_t gallery, const Subject *subject,
                                const char *metadata) {
    if (g_str_equal(subject->metadata, metadata))
        return;
    check_new_metadata(txn->db, metadata);
    store_remove_terms(txn->db, gallery, subject->ref, subject->metadata);
    store_add_terms(txn->db, gallery, subject->ref, metadata);
    db_run(txn->db, "UPDATE subjects SET metadata = ?2 WHERE id = ?1", as_integer(subject->ref),
           as_text(metadata));
    store_log_change(txn, (Change){CHANGE_METADATA, gallery, 0, subject->ref});
}

void store_delete_subject(Db *db, int64_t gallery, const Subject *subject) {
    store_remove_terms(db, gallery, subject->ref, subject->metadata);
    db_run(db, "DELETE FROM subjects WHERE id = ?1", as_integer(subject->ref));
}

bool store_drop_if_empty(Txn *txn, int64_t gallery, int64_t id) {
    Db *db = txn->db;
    db_query(db,
             SELECT_SUBJECTS "WHERE id = ?1 AND NOT EXISTS "
                             "(SELECT 1 FROM templates WHERE subject = ?1)",
             as_integer(id));
    g_autoptr(Subject) subject = NULL;
    read_subjects(db, 1, &subject);
    if (!subject)
        return false;
    store_delete_subject(db, gallery, subject);
    store_add_to_counts(db, gallery, -1, 0);
    store_log_change(txn, (Change){CHANGE_METADATA, gallery, 0, id});
    return true;
}

void store_add_alias(Db *db, int64_t id, int64_t survivor) {
    db_run(db, "UPDATE aliases SET survivor = ?2 WHERE survivor = ?1", as_integer(id),
           as_integer(survivor));
    db_run(db,
           "INSERT INTO aliases VALUES (?1, ?2) ON CONFLICT (subject) DO UPDATE SET survivor = ?2",
           as_integer(id), as_integer(survivor));
}

int64_t store_survivor(Db *db, int64_t id) {
    db_query(db, "SELECT survivor FROM aliases WHERE subject = ?1", as_integer(id));
    int64_t survivor = db_next_integer(db);
    return survivor ? survivor : id;
}

GArray *store_aliases(Db *db, int64_t survivor) {
    db_query(db, "SELECT subject FROM aliases WHERE survivor = ?1", as_integer(survivor));
    return db_integers(db);
}

/* "+ 0" keeps the planner to the index by subject. */
bool store_any_owns_between(Db *db, const GArray *subjects, int64_t first, int64_t last) {
    const DbValue *keys = db_integer_keys(db, (const int64_t *)subjects->data, subjects->len);
    db_query_each(
        db, "SELECT id FROM templates WHERE subject = ?1 AND id + 0 BETWEEN ?2 AND ?3 LIMIT 1",
        keys, subjects->len, as_integer(first), as_integer(last));
    g_autoptr(GArray) found = db_integers(db);
    return found->len;
}
