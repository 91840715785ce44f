#include "server/gallery/galleries.h"

#include "server/gallery/metadata.h"
#include "server/store/catalog.h"
#include "server/store/erase.h"

static bool count_within_filter(Service *service, Gallery *gallery, GError **error) {
    g_autoptr(Selection) allowed = NULL;
    if (!service_select(service, gallery->name, &allowed, error))
        return false;
    if (allowed) {
        gallery->subjects = allowed->subjects;
        gallery->templates = allowed->templates;
    }
    return true;
}

Gallery *gallery_get(Service *service, const char *name, GError **error) {
    Db *db = service_read(service, DB_READ);
    g_autoptr(Gallery) gallery = store_need_gallery(db, name);
    return service_end_read(service, db, error) && count_within_filter(service, gallery, error)
               ? g_steal_pointer(&gallery)
               : NULL;
}

GPtrArray *gallery_list(Service *service, char *const *names, GError **error) {
    Db *db = service_read(service, DB_READ);
    g_autoptr(GPtrArray) galleries = store_galleries(db);
    if (!service_end_read(service, db, error))
        return NULL;
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(gallery_free);
    for (size_t i = 0; i < galleries->len; i++) {
        Gallery *gallery = galleries->pdata[i];
        if (names && !g_strv_contains((const char *const *)names, gallery->name))
            continue;
        if (!count_within_filter(service, gallery, error))
            return NULL;
        g_ptr_array_add(named, g_steal_pointer(&galleries->pdata[i]));
    }
    return g_steal_pointer(&named);
}

bool gallery_keeps_crops(Service *service, const char *name) {
    g_autoptr(GalleryIndex) index = current_view_index(service_view(service), name);
    return !index || index->keep_crops;
}

void gallery_add(Txn *txn, const char *name, bool keep_crops) {
    GError *error = NULL;
    if (!name_check("gallery", name, &error))
        db_take_error(txn->db, error);
    else if (store_count_galleries(txn->db) >= MAX_GALLERIES)
        db_fail(txn->db, CF_ERROR_TOO_LARGE, "there are %d galleries, which is the limit",
                MAX_GALLERIES);
    store_add_gallery(txn, name, keep_crops);
}

static void create(Txn *txn, void *context) {
    const Gallery *wanted = context;
    g_autoptr(Gallery) existing = store_find_gallery(txn->db, wanted->name);
    if (existing)
        db_fail(txn->db, CF_ERROR_CONFLICT, "a gallery of that name exists already");
    gallery_add(txn, wanted->name, wanted->keep_crops);
}

bool gallery_create(Service *service, const char *name, bool keep_crops, Audit *audit,
                    GError **error) {
    Gallery wanted = {.name = (char *)name, .keep_crops = keep_crops};
    return service_write(service, create, &wanted, audit, error);
}

/* For a write that concerns everyone in it. */
static Gallery *need_whole_gallery(Db *db, const char *name) {
    if (!db_reaches_everyone(db))
        db_fail(db, CF_ERROR_FORBIDDEN, "a key with a filter cannot change a whole gallery");
    return store_need_gallery(db, name);
}

static void set_keep_crops(Txn *txn, void *context) {
    const Gallery *wanted = context;
    g_autoptr(Gallery) gallery = need_whole_gallery(txn->db, wanted->name);
    if (!gallery || gallery->keep_crops == wanted->keep_crops)
        return;
    if (wanted->keep_crops)
        store_keep_crops(txn, gallery->id);
    else
        store_erase(txn, ERASED_CROPS, gallery->id);
}

bool gallery_set_keep_crops(Service *service, const char *name, bool keep_crops, Audit *audit,
                            GError **error) {
    Gallery wanted = {.name = (char *)name, .keep_crops = keep_crops};
    return service_write(service, set_keep_crops, &wanted, audit, error) &&
           maintenance_purge(service_maintenance(service), error);
}

typedef struct {
    const char *name;
    bool stays;
    size_t subjects, templates; /* that it held */
} GalleryErasure;

static void erase_gallery(Txn *txn, void *context) {
    GalleryErasure *erasure = context;
    g_autoptr(Gallery) gallery = need_whole_gallery(txn->db, erasure->name);
    if (!gallery)
        return;
    erasure->subjects = gallery->subjects;
    erasure->templates = gallery->templates;
    store_erase(txn, ERASED_GALLERY, gallery->id);
    if (erasure->stays)
        store_add_gallery(txn, erasure->name, gallery->keep_crops);
}

static bool erase_and_purge(Service *service, GalleryErasure *erasure, Audit *audit,
                            GError **error) {
    return service_write(service, erase_gallery, erasure, audit, error) &&
           maintenance_purge(service_maintenance(service), error);
}

bool gallery_delete(Service *service, const char *name, Audit *audit, GError **error) {
    GalleryErasure erasure = {name, .stays = g_str_equal(name, DEFAULT_GALLERY)};
    return erase_and_purge(service, &erasure, audit, error);
}

bool gallery_empty(Service *service, const char *name, Erased *erased, Audit *audit,
                   GError **error) {
    GalleryErasure erasure = {name, .stays = true};
    bool done = erase_and_purge(service, &erasure, audit, error);
    *erased = (Erased){erasure.subjects, erasure.templates};
    return done;
}
