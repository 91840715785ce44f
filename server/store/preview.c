/* The templates of the database and of the backup are walked side by side in the order of their
 * ids. The rules are those of replay.h. */
#include "server/store/preview.h"

#include "core/runtime/base/id.h"
#include "server/store/erase.h"

/* Sets of ids, by the kind of their record. */
typedef struct {
    GHashTable *templates, *subjects, *galleries, *moved;
    int64_t moment; /* the backup's */
} Erased;

static GHashTable *id_set_new(void) {
    return g_hash_table_new_full(cf_id_hash, g_int64_equal, g_free, NULL);
}

static void id_set_add(GHashTable *set, int64_t id) {
    if (!g_hash_table_contains(set, &id))
        g_hash_table_add(set, g_memdup2(&id, sizeof id));
}

static bool id_set_has(GHashTable *set, int64_t id) {
    return g_hash_table_contains(set, &id);
}

static void take_in(Erased *erased, const GArray *erasures) {
    for (size_t i = 0; i < erasures->len; i++) {
        Erasure erasure = g_array_index(erasures, Erasure, i);
        if (erasure.kind == ERASED_TEMPLATE || erasure.kind == ERASED_EXAMPLE)
            id_set_add(erased->templates, erasure.target);
        else if (erasure.kind == ERASED_SUBJECT)
            id_set_add(erased->subjects, erasure.target);
        else if (erasure.kind == ERASED_GALLERY)
            id_set_add(erased->galleries, erasure.target);
        else if (erasure.kind == TEMPLATE_MOVED && erasure.id > erased->moment)
            id_set_add(erased->moved, erasure.target);
    }
}

static void take_in_table(Erased *erased, Db *db) {
    g_autoptr(GArray) erasures = store_erasures(db, 0, SIZE_MAX);
    take_in(erased, erasures);
}

enum { ID, GALLERY, SUBJECT, FIRST_TEXT, COLUMNS = FIRST_TEXT + 3 };

static void query_templates(Db *db) {
    db_query(db,
             "SELECT t.id, t.gallery, t.subject, t.metadata, s.name, s.metadata "
             "FROM templates t LEFT JOIN subjects s ON s.id = t.subject "
             "WHERE (SELECT name FROM galleries WHERE id = t.gallery) IS NOT NULL ORDER BY t.id");
}

/* INT64_MAX after the last row. */
static int64_t next_id(Db *db) {
    return db && db_next(db) ? db_integer(db, ID) : INT64_MAX;
}

static bool is_erased(const Erased *erased, Db *row) {
    int64_t id = db_integer(row, ID);
    return id_set_has(erased->templates, id) ||
           id_set_has(erased->galleries, db_integer(row, GALLERY)) ||
           (id_set_has(erased->subjects, db_integer(row, SUBJECT)) &&
            !id_set_has(erased->moved, id));
}

/* A template that has left an erased subject stays where it is now. */
static bool would_revert(const Erased *erased, Db *live, Db *backup) {
    int end = id_set_has(erased->subjects, db_integer(backup, SUBJECT)) ? FIRST_TEXT + 1 : COLUMNS;
    for (int column = FIRST_TEXT; column < end; column++)
        if (g_strcmp0(db_text(live, column), db_text(backup, column)) != 0)
            return true;
    return false;
}

static void compare_templates(const Erased *erased, Db *live, Db *backup, RestorePreview *preview) {
    if (live)
        query_templates(live);
    query_templates(backup);
    int64_t now = next_id(live), then = next_id(backup);
    while (MIN(now, then) < INT64_MAX) {
        bool in_live = now <= then, in_backup = then <= now;
        bool restored = in_backup && !is_erased(erased, backup);
        preview->templates += restored;
        preview->left_out += in_backup && !restored;
        preview->added += restored && !in_live;
        preview->lost += in_live && !restored;
        preview->reverted += in_live && restored && would_revert(erased, live, backup);
        now = in_live ? next_id(live) : now;
        then = in_backup ? next_id(backup) : then;
    }
}

void store_compare_with_backup(Db *live, Db *backup, const GArray *erasures,
                               RestorePreview *preview) {
    State state = store_state(backup);
    g_autoptr(GHashTable) templates = id_set_new(), subjects = id_set_new();
    g_autoptr(GHashTable) galleries = id_set_new(), moved = id_set_new();
    Erased erased = {templates, subjects, galleries, moved, state.last_id};
    *preview = (RestorePreview){0};
    g_strlcpy(preview->model, state.model_name, sizeof preview->model);
    take_in(&erased, erasures);
    take_in_table(&erased, backup);
    if (live) {
        State now = store_state(live);
        g_strlcpy(preview->model_now, now.model_name, sizeof preview->model_now);
        take_in_table(&erased, live);
    }
    compare_templates(&erased, live, backup, preview);
}
