#include "server/store/replay.h"

#include "core/runtime/base/id.h"
#include "server/store/catalog.h"
#include "server/store/erase.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"

#include <inttypes.h>

enum { ERASURE_BATCH = 4096, NOBODY = 0 };

static GArray *moved_after(Db *db, int64_t moment) {
    db_query(db, "SELECT target FROM erasures WHERE id > ?1 AND kind = ?2 ORDER BY id",
             as_integer(moment), as_integer(TEMPLATE_MOVED));
    return db_integers(db);
}

GHashTable *store_owners_of_moved(Db *db, int64_t moment) {
    GHashTable *owners = g_hash_table_new_full(cf_id_hash, g_int64_equal, g_free, subject_free);
    g_autoptr(GArray) moved = moved_after(db, moment);
    for (size_t i = 0; i < moved->len; i++) {
        const int64_t *template = &g_array_index(moved, int64_t, i);
        db_query(db, "SELECT subject FROM templates WHERE id = ?1", as_integer(*template));
        int64_t subject = db_next_integer(db);
        Subject *owner = NULL;
        store_get_subjects(db, &subject, 1, &owner);
        if (owner)
            g_hash_table_insert(owners, g_memdup2(template, sizeof *template), owner);
    }
    return owners;
}

/* Takes the moved templates from a subject that is about to be erased. They are NOBODY's until all
 * erasures are done, since their new subject's name may be one that is yet to be freed. */
static void set_aside(Txn *txn, int64_t subject, GHashTable *moved) {
    g_autoptr(GArray) templates = store_template_ids(txn->db, subject);
    for (size_t i = 0; i < templates->len; i++)
        if (g_hash_table_contains(moved, &g_array_index(templates, int64_t, i)))
            store_move_template(txn, g_array_index(templates, int64_t, i), NOBODY);
}

/* Gives the id of `owner`, adding it if the gallery lacks it. Without one, it adds a nameless one.
 */
static int64_t ensure_subject(Txn *txn, int64_t gallery, const Subject *owner) {
    Subject subject =
        owner ? *owner : (Subject){txn_new_subject_id(txn), NULL, "{}", g_get_real_time(), 0};
    g_autoptr(Subject) present = NULL;
    store_get_subjects(txn->db, &subject.ref, 1, &present);
    if (present)
        return subject.ref;
    g_autoptr(Subject) namesake = owner ? store_find_subject(txn->db, gallery, owner->name) : NULL;
    g_autofree char *unnamed = g_strdup_printf("unnamed-%" PRId64, subject.ref);
    if (!owner || namesake)
        subject.name = unnamed;
    store_put_subject(txn->db, gallery, &subject);
    store_add_to_counts(txn->db, gallery, 1, 0);
    db_run(txn->db, "DELETE FROM aliases WHERE subject = ?1", as_integer(subject.ref));
    return subject.ref;
}

static void place_set_aside(Txn *txn, GHashTable *owners) {
    g_autoptr(GArray) templates = store_template_ids(txn->db, NOBODY);
    for (size_t i = 0; i < templates->len; i++) {
        int64_t template = g_array_index(templates, int64_t, i);
        db_query(txn->db, "SELECT gallery FROM templates WHERE id = ?1", as_integer(template));
        int64_t gallery = db_next_integer(txn->db);
        const Subject *owner = owners ? g_hash_table_lookup(owners, &template) : NULL;
        store_move_template(txn, template, ensure_subject(txn, gallery, owner));
    }
}

/* A gallery may keep crops again after an erasure, and a backup from then has its own setting. */
static void erase_earlier_crops(Db *db, const Erasure *erasure) {
    db_run(db,
           "DELETE FROM crops WHERE template IN "
           "(SELECT id FROM templates WHERE gallery = ?1 AND id < ?2)",
           as_integer(erasure->target), as_integer(erasure->id));
}

static void replay(Txn *txn, const Erasure *erasure, int64_t moment, GHashTable *moved) {
    if (erasure->kind == ERASED_SUBJECT && g_hash_table_size(moved))
        set_aside(txn, erasure->target, moved);
    if (erasure->kind == ERASED_CROPS && erasure->id <= moment)
        erase_earlier_crops(txn->db, erasure);
    else if (erasure->kind != TEMPLATE_MOVED)
        store_erase_again(txn, erasure->kind, erasure->target);
}

void store_replay_erasures(Txn *txn, int64_t after, int64_t moment, GHashTable *owners) {
    g_autoptr(GArray) moves = moved_after(txn->db, moment);
    g_autoptr(GHashTable) moved = g_hash_table_new(cf_id_hash, g_int64_equal);
    for (size_t i = 0; i < moves->len; i++)
        g_hash_table_add(moved, &g_array_index(moves, int64_t, i));
    for (bool more = true; more;) {
        g_autoptr(GArray) erasures = store_erasures(txn->db, after, ERASURE_BATCH);
        for (size_t i = 0; i < erasures->len; i++) {
            replay(txn, &g_array_index(erasures, Erasure, i), moment, moved);
            after = g_array_index(erasures, Erasure, i).id;
        }
        more = erasures->len == ERASURE_BATCH;
    }
    /* On a full disk the rest is purged in steps, once the daemon runs. */
    while (!txn->short_of_space && store_purge(txn))
        continue;
    place_set_aside(txn, owners);
}
