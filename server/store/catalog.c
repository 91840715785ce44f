#include "server/store/catalog.h"

#include "server/store/changes.h"

#define SELECT_GALLERIES "SELECT id, name, keep_crops, created, subjects, templates FROM galleries "

static Gallery *next_gallery(Db *db) {
    if (!db_next(db))
        return NULL;
    Gallery gallery = {db_integer(db, 0), db_string(db, 1),  db_integer(db, 2),
                       db_integer(db, 3), db_integer(db, 4), db_integer(db, 5)};
    return g_memdup2(&gallery, sizeof gallery);
}

Gallery *store_find_gallery(Db *db, const char *name) {
    db_query(db, SELECT_GALLERIES "WHERE name = ?1", as_text(name));
    return next_gallery(db);
}

Gallery *store_need_gallery(Db *db, const char *name) {
    Gallery *gallery = store_find_gallery(db, name);
    if (!gallery)
        db_fail(db, CF_ERROR_NOT_FOUND, "there is no such gallery");
    return gallery;
}

int64_t store_gallery_id(Db *db, const char *name) {
    g_autoptr(Gallery) gallery = store_need_gallery(db, name);
    return gallery ? gallery->id : 0;
}

GPtrArray *store_galleries(Db *db) {
    GPtrArray *galleries = g_ptr_array_new_with_free_func(gallery_free);
    db_query(db, SELECT_GALLERIES "WHERE name IS NOT NULL ORDER BY name");
    for (Gallery *gallery; (gallery = next_gallery(db));)
        g_ptr_array_add(galleries, gallery);
    return galleries;
}

size_t store_count_galleries(Db *db) {
    db_query(db, "SELECT count(name) FROM galleries");
    return db_next_integer(db);
}

size_t store_count_all_templates(Db *db) {
    db_query(db, "SELECT CAST(sum(templates) AS BIGINT) FROM galleries WHERE name IS NOT NULL");
    return db_next_integer(db);
}

void store_add_gallery(Txn *txn, const char *name, bool keep_crops) {
    int64_t id = txn_new_id(txn);
    db_run(txn->db, "INSERT INTO galleries VALUES (?1, ?2, ?3, ?1, 0, 0, NULL)", as_integer(id),
           as_text(name), as_integer(keep_crops));
    store_log_catalog_change(txn);
}

void store_ensure_default_gallery(Txn *txn) {
    g_autoptr(Gallery) gallery = store_find_gallery(txn->db, DEFAULT_GALLERY);
    if (!gallery)
        store_add_gallery(txn, DEFAULT_GALLERY, true);
}

void store_keep_crops(Txn *txn, int64_t gallery) {
    db_query(txn->db, "SELECT id FROM galleries WHERE id = ?1 AND swept IS NOT NULL",
             as_integer(gallery));
    if (db_next(txn->db))
        db_fail(txn->db, CF_ERROR_CONFLICT,
                "keep_crops: the gallery's crops are still being erased; try again shortly");
    db_run(txn->db, "UPDATE galleries SET keep_crops = 1 WHERE id = ?1", as_integer(gallery));
    store_log_catalog_change(txn);
}

void store_add_to_counts(Db *db, int64_t gallery, int64_t subjects, int64_t templates) {
    db_run(db,
           "UPDATE galleries SET subjects = subjects + ?2, templates = templates + ?3 "
           "WHERE id = ?1",
           as_integer(gallery), as_integer(subjects), as_integer(templates));
}

/* A list that cannot be read allows no gallery. */
static char **parse_names(const char *text) {
    if (!text)
        return NULL;
    g_autoptr(cJSON) list = cJSON_Parse(text);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const cJSON *name = list ? list->child : NULL; name; name = name->next)
        if (cJSON_IsString(name))
            g_strv_builder_add(names, name->valuestring);
    return g_strv_builder_end(names);
}

static char *print_names(char **names) {
    if (!names)
        return NULL;
    g_autoptr(cJSON) list =
        cJSON_CreateStringArray((const char *const *)names, (int)g_strv_length(names));
    return cJSON_PrintUnformatted(list);
}

/* Keys were once made with a filter of no conditions, which is none. */
static Key *read_key(Db *db) {
    Key *key = key_new();
    *key = (Key){.id = db_integer(db, 0),
                 .name = db_string(db, 2),
                 .scope = db_string(db, 3),
                 .galleries = parse_names(db_text(db, 4)),
                 .modality = db_string(db, 5),
                 .rate = db_value(db, 6, DB_REAL).real,
                 .created = db_integer(db, 7),
                 .revoked = db_integer(db, 8),
                 .live = db_integer(db, 9),
                 .filter = g_strcmp0(db_text(db, 10), "{}") ? db_string(db, 10) : NULL,
                 .expires = db_integer(db, 11),
                 .false_match_rate = db_value(db, 12, DB_REAL).real,
                 .live_at_night = db_integer(db, 13)};
    DbValue hash = db_value(db, 1, DB_BLOB);
    if (hash.size == sizeof key->hash)
        memcpy(key->hash, hash.data, hash.size);
    return key;
}

GPtrArray *store_keys(Db *db) {
    GPtrArray *keys = g_ptr_array_new_with_free_func(key_unref);
    db_query(db, "SELECT id, hash, name, scope, galleries, modality, rate, created, revoked, "
                 "live, conditions, expires, false_match_rate, live_at_night "
                 "FROM access_keys ORDER BY id");
    while (db_next(db))
        g_ptr_array_add(keys, read_key(db));
    return keys;
}

void store_add_key(Txn *txn, const Key *key) {
    g_autofree char *galleries = print_names(key->galleries);
    db_run(txn->db,
           "INSERT INTO access_keys "
           "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, ?9, ?10, ?11, ?12, ?13)",
           as_integer(key->id), as_blob(key->hash, sizeof key->hash), as_text(key->name),
           as_text(key->scope), as_text(galleries), as_text(key->modality), as_real(key->rate),
           as_integer(key->created), as_integer(key->live), as_text(key->filter),
           as_integer(key->expires), as_real(key->false_match_rate),
           as_integer(key->live_at_night));
    store_log_catalog_change(txn);
}

int64_t store_add_model(Txn *txn, const char *name, GBytes *file) {
    int64_t id = txn_new_id(txn);
    db_run(txn->db, "INSERT INTO models VALUES (?1, ?2, ?3)", as_integer(id), as_text(name),
           as_bytes(blob_of(file)));
    store_log_catalog_change(txn);
    return id;
}

GBytes *store_model_file(Db *db, int64_t model) {
    db_query(db, "SELECT file FROM models WHERE id = ?1", as_integer(model));
    GBytes *file = db_next(db) ? db_bytes(db, 0) : NULL;
    if (!file)
        db_fail(db, CF_ERROR_BAD_MODEL, "the database has lost its model");
    return file;
}

void store_model_name(Db *db, int64_t model, char name[CF_MODEL_ID_SIZE]) {
    db_query(db, "SELECT name FROM models WHERE id = ?1", as_integer(model));
    g_strlcpy(name, db_next(db) ? db_text(db, 0) : "", CF_MODEL_ID_SIZE);
}

void store_retire_model(Db *db, int64_t model, bool was_in_force) {
    db_run(db,
           was_in_force ? "UPDATE models SET file = NULL WHERE id = ?1"
                        : "DELETE FROM models WHERE id = ?1",
           as_integer(model));
}

void store_replace_model(Txn *txn, const char *name, GBytes *file) {
    store_retire_model(txn->db, txn->state.model, false);
    txn->state.model = store_add_model(txn, name, file);
    g_strlcpy(txn->state.model_name, name, sizeof txn->state.model_name);
}

bool store_model_was_retired(Db *db, const char *name) {
    db_query(db, "SELECT id FROM models WHERE name = ?1 AND file IS NULL", as_text(name));
    return db_next(db);
}
