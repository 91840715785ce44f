#include "server/store/templates.h"

#include "server/store/pending.h"
#include "server/store/subjects.h"
#include "server/store/vectors.h"

void store_add_template(Txn *txn, int64_t gallery, const TemplateRow *template, int modality,
                        Blob code) {
    Db *db = txn->db;
    db_insert(db, "INSERT INTO templates VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
              as_integer(template->id), as_integer(gallery), as_integer(template->subject),
              as_text(template->label), as_text(template->modality), as_text(template->metadata),
              as_bytes(template->fingerprint), as_integer(template->created));
    store_add_vector(db, txn->state.generation,
                     &(CodeRow){template->id, gallery, template->subject, modality, code},
                     template->embedding);
    if (template->crop.data)
        db_insert(db, "INSERT INTO crops VALUES (?1, ?2)", as_integer(template->id),
                  as_bytes(template->crop));
    if (txn->state.next_model)
        store_add_pending(db, template->id);
}

#define SELECT_ROWS(crop)                                                                          \
    "SELECT t.id, t.subject, t.label, t.modality, t.metadata, t.fingerprint, "                     \
    "(SELECT embedding FROM vectors WHERE place = t.id + ?3), " crop ", t.created, "               \
    "s.name, s.metadata, s.created FROM templates t LEFT JOIN subjects s ON s.id = t.subject "

/* "+ 0" keeps the planner from the index by gallery. */
#define WHERE_LABELLED "WHERE t.label = ?1 AND t.gallery + 0 = ?2"

void store_query_labelled(Db *db, int64_t generation, int64_t gallery, const char *const *labels,
                          size_t count) {
    const DbValue *keys = db_text_keys(db, labels, count);
    db_query_each(db, SELECT_ROWS("NULL") WHERE_LABELLED, keys, count, as_integer(gallery),
                  as_integer(vector_place(generation, 0)));
}

#define IN_GALLERY_ORDER "WHERE t.gallery = ?1 AND t.id > ?2 ORDER BY t.id "

void store_query_template_rows(Db *db, int64_t generation, int64_t gallery, int64_t after,
                               size_t limit) {
    db_query(db,
             SELECT_ROWS("(SELECT crop FROM crops WHERE template = t.id)") IN_GALLERY_ORDER
             "LIMIT ?4",
             as_integer(gallery), as_integer(after), as_integer(vector_place(generation, 0)),
             as_integer((int64_t)limit));
}

bool store_next_template_row(Db *db, TemplateRow *template) {
    if (!db_next(db))
        return false;
    *template = (TemplateRow){.id = db_integer(db, 0),
                              .subject = db_integer(db, 1),
                              .label = db_text(db, 2),
                              .modality = db_text(db, 3),
                              .metadata = db_text(db, 4),
                              .fingerprint = db_blob(db, 5),
                              .embedding = db_blob(db, 6),
                              .crop = db_blob(db, 7),
                              .created = db_integer(db, 8),
                              .subject_name = db_text(db, 9),
                              .subject_metadata = db_text(db, 10),
                              .subject_created = db_integer(db, 11),
                              .position = db_key_index(db)};
    return true;
}

#define SELECT_TEMPLATES                                                                           \
    "SELECT t.id, t.subject, t.label, (SELECT name FROM subjects WHERE id = t.subject), "          \
    "t.modality, t.metadata, t.created, (SELECT count(*) FROM crops WHERE template = t.id) "       \
    "FROM templates t "

static Template *next_template(Db *db) {
    if (!db_next(db))
        return NULL;
    Template template = {db_integer(db, 0), db_integer(db, 1), db_string(db, 2),
                         db_string(db, 3),  db_string(db, 4),  db_string(db, 5),
                         db_integer(db, 6), db_integer(db, 7)};
    return g_memdup2(&template, sizeof template);
}

Template *store_need_template(Db *db, int64_t gallery, const char *label) {
    db_query(db, SELECT_TEMPLATES WHERE_LABELLED, as_text(label), as_integer(gallery));
    g_autoptr(Template) template = next_template(db);
    if (template && store_reaches_subject(db, template->subject_ref))
        return g_steal_pointer(&template);
    db_fail(db, CF_ERROR_NOT_FOUND, "there is no such template");
    return NULL;
}

char *store_template_label(Db *db, int64_t gallery, int64_t id) {
    db_query(db, "SELECT label FROM templates WHERE id = ?1 AND gallery + 0 = ?2", as_integer(id),
             as_integer(gallery));
    return db_next(db) ? db_string(db, 0) : NULL;
}

GPtrArray *store_templates(Db *db, int64_t gallery, int64_t subject, int64_t after, size_t limit) {
    db_query(db,
             subject ? SELECT_TEMPLATES
                 "WHERE t.subject = ?1 AND t.id + 0 > ?2 ORDER BY t.id + 0 LIMIT ?3"
                     : SELECT_TEMPLATES IN_GALLERY_ORDER "LIMIT ?3",
             as_integer(subject ? subject : gallery), as_integer(after),
             as_integer((int64_t)MIN(limit, INT64_MAX)));
    GPtrArray *templates = g_ptr_array_new_with_free_func(template_free);
    for (Template *template; (template = next_template(db));)
        g_ptr_array_add(templates, template);
    return templates;
}

GArray *store_template_ids(Db *db, int64_t subject) {
    db_query(db, "SELECT id FROM templates WHERE subject = ?1", as_integer(subject));
    return db_integers(db);
}

GBytes *store_crop(Db *db, int64_t template) {
    db_query(db, "SELECT crop FROM crops WHERE template = ?1", as_integer(template));
    return db_next(db) ? db_bytes(db, 0) : NULL;
}

void store_query_owners(Db *db, const int64_t *templates, size_t count) {
    const DbValue *keys = db_integer_keys(db, templates, count);
    db_query_each(db,
                  "SELECT t.label, t.modality, s.id, s.name, s.metadata FROM templates t "
                  "LEFT JOIN subjects s ON s.id = t.subject WHERE t.id = ?1",
                  keys, count);
}

bool store_next_owner(Db *db, OwnerRow *row) {
    if (!db_next(db))
        return false;
    *row = (OwnerRow){db_key_index(db),  db_text(db, 0), db_text(db, 1),
                      db_integer(db, 2), db_text(db, 3), db_text(db, 4)};
    return true;
}

void store_set_template_metadata(Db *db, int64_t template, const char *metadata) {
    db_run(db, "UPDATE templates SET metadata = ?2 WHERE id = ?1", as_integer(template),
           as_text(metadata));
}

void store_move_template(Txn *txn, int64_t template, int64_t subject) {
    db_run(txn->db, "UPDATE templates SET subject = ?2 WHERE id = ?1", as_integer(template),
           as_integer(subject));
    store_move_vectors(txn, template, subject);
}

void store_delete_template(Txn *txn, int64_t template) {
    db_run(txn->db, "DELETE FROM templates WHERE id = ?1", as_integer(template));
    db_run(txn->db, "DELETE FROM crops WHERE template = ?1", as_integer(template));
    store_delete_vectors(txn, template);
    if (txn->state.next_model)
        store_remove_pending(txn->db, template);
}
