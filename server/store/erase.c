#include "server/store/erase.h"

#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"

/* Subjects come by name, which scatters them over their table: a step rewrites most of it. */
enum { TEMPLATES_PER_STEP = 2048, SUBJECTS_PER_STEP = 16384 };

/* What is overwritten passes through SQLite's log, and on a full disk that has only the reserve. */
static size_t step_size(const Txn *txn, size_t usual) {
    return txn->short_of_space ? 64 : usual;
}

void store_record_erasure(Txn *txn, const Erasure *erasure) {
    db_insert(txn->db, "INSERT INTO erasures VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
              as_integer(erasure->id), as_integer(erasure->kind), as_integer(erasure->target));
}

void store_record_move(Txn *txn, int64_t template) {
    store_record_erasure(txn, &(Erasure){txn_new_id(txn), TEMPLATE_MOVED, template});
}

static void record_each(Txn *txn, ErasureKind kind, const GArray *targets) {
    for (size_t i = 0; i < targets->len; i++)
        store_record_erasure(txn,
                             &(Erasure){txn_new_id(txn), kind, g_array_index(targets, int64_t, i)});
}

static void remove_templates(Txn *txn, int64_t gallery, int64_t subject, const int64_t *ids,
                             size_t count) {
    for (size_t i = 0; i < count; i++) {
        store_delete_template(txn, ids[i]);
        store_log_change(txn, (Change){CHANGE_REMOVED, gallery, ids[i], subject});
    }
    store_add_to_counts(txn->db, gallery, 0, -(int64_t)count);
}

/* A subject that goes is recorded, since a backup may have it with only erased examples. */
static size_t erase_template(Txn *txn, int64_t id, bool keeps_subject) {
    db_query(txn->db, "SELECT gallery, subject FROM templates WHERE id = ?1", as_integer(id));
    if (!db_next(txn->db))
        return 0;
    int64_t gallery = db_integer(txn->db, 0), subject = db_integer(txn->db, 1);
    remove_templates(txn, gallery, subject, &id, 1);
    if (!keeps_subject && store_drop_if_empty(txn, gallery, subject))
        store_record_erasure(txn, &(Erasure){txn_new_id(txn), ERASED_IF_EMPTY, subject});
    return 1;
}

static int64_t gallery_of(Db *db, int64_t subject) {
    db_query(db, "SELECT gallery FROM subjects WHERE id = ?1", as_integer(subject));
    return db_next_integer(db);
}

/* Its templates and aliases are recorded too, since a backup may have them as other subjects. */
static size_t erase_subject(Txn *txn, int64_t id) {
    int64_t gallery = gallery_of(txn->db, id);
    if (!gallery)
        return 0;
    g_autoptr(GArray) templates = store_template_ids(txn->db, id);
    g_autoptr(GArray) aliases = store_aliases(txn->db, id);
    record_each(txn, ERASED_TEMPLATE, templates);
    record_each(txn, ERASED_SUBJECT, aliases);
    remove_templates(txn, gallery, id, (const int64_t *)templates->data, templates->len);
    store_drop_if_empty(txn, gallery, id);
    return templates->len;
}

size_t store_erase_again(Txn *txn, ErasureKind kind, int64_t target) {
    txn->erased = true;
    if (kind == ERASED_TEMPLATE || kind == ERASED_EXAMPLE)
        return erase_template(txn, target, kind == ERASED_EXAMPLE);
    if (kind == ERASED_SUBJECT)
        return erase_subject(txn, target);
    if (kind == ERASED_IF_EMPTY) {
        store_drop_if_empty(txn, gallery_of(txn->db, target), target);
        return 0;
    }
    if (kind == ERASED_GALLERY)
        db_run(txn->db, "UPDATE galleries SET name = NULL, swept = 0 WHERE id = ?1",
               as_integer(target));
    else if (kind == ERASED_CROPS)
        db_run(txn->db, "UPDATE galleries SET keep_crops = 0, swept = 0 WHERE id = ?1",
               as_integer(target));
    else
        db_run(txn->db, "UPDATE access_keys SET revoked = ?2 WHERE id = ?1 AND revoked = 0",
               as_integer(target), as_integer(g_get_real_time()));
    store_log_catalog_change(txn);
    return 0;
}

size_t store_erase(Txn *txn, ErasureKind kind, int64_t target) {
    store_record_erasure(txn, &(Erasure){txn_new_id(txn), kind, target});
    return store_erase_again(txn, kind, target);
}

GArray *store_erasures(Db *db, int64_t after, size_t limit) {
    db_query(db, "SELECT id, kind, target FROM erasures WHERE id > ?1 ORDER BY id LIMIT ?2",
             as_integer(after), as_integer((int64_t)MIN(limit, INT64_MAX)));
    GArray *erasures = g_array_new(false, false, sizeof(Erasure));
    while (db_next(db)) {
        Erasure erasure = {db_integer(db, 0), (ErasureKind)db_integer(db, 1), db_integer(db, 2)};
        g_array_append_val(erasures, erasure);
    }
    return erasures;
}

int64_t store_last_erasure(Db *db) {
    db_query(db, "SELECT max(id) FROM erasures");
    return db_next_integer(db);
}

static bool purge_templates(Txn *txn, int64_t gallery, int64_t after, bool whole) {
    Db *db = txn->db;
    size_t step = step_size(txn, TEMPLATES_PER_STEP);
    db_query(db, "SELECT id FROM templates WHERE gallery = ?1 AND id > ?2 ORDER BY id LIMIT ?3",
             as_integer(gallery), as_integer(after), as_integer((int64_t)step));
    g_autoptr(GArray) ids = db_integers(db);
    for (size_t i = 0; i < ids->len; i++) {
        after = g_array_index(ids, int64_t, i);
        if (whole)
            store_delete_template(txn, after);
        else
            db_run(db, "DELETE FROM crops WHERE template = ?1", as_integer(after));
    }
    db_run(db, "UPDATE galleries SET swept = ?2 WHERE id = ?1", as_integer(gallery),
           as_integer(after));
    return ids->len == step;
}

static int by_id(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool purge_subjects(Db *db, int64_t gallery, size_t step) {
    store_query_names(db, gallery, "", step);
    g_autoptr(GArray) ids = db_integers(db);
    g_array_sort(ids, by_id);
    g_autofree Subject **subjects = g_new(Subject *, ids->len);
    store_get_subjects(db, (const int64_t *)ids->data, ids->len, subjects);
    for (size_t i = 0; i < ids->len; i++) {
        if (subjects[i])
            store_delete_subject(db, gallery, subjects[i]);
        subject_free(subjects[i]);
    }
    return ids->len == step;
}

bool store_needs_purge(Db *db) {
    db_query(db, "SELECT id, swept, name FROM galleries WHERE swept IS NOT NULL LIMIT 1");
    return db_next(db);
}

bool store_purge(Txn *txn) {
    Db *db = txn->db;
    txn->may_use_reserve = true;
    if (!store_needs_purge(db))
        return false;
    txn->erased |= txn->short_of_space; /* which empties the log for the next step */
    int64_t gallery = db_integer(db, 0), purged = db_integer(db, 1);
    bool whole = !db_text(db, 2);
    if (purge_templates(txn, gallery, purged, whole) ||
        (whole && purge_subjects(db, gallery, step_size(txn, SUBJECTS_PER_STEP))))
        return true;
    db_run(db,
           whole ? "DELETE FROM galleries WHERE id = ?1"
                 : "UPDATE galleries SET swept = NULL WHERE id = ?1",
           as_integer(gallery));
    txn->erased = true;
    return true;
}
