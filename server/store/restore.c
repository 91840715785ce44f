#include "server/store/restore.h"

#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/copy.h"
#include "server/store/erase.h"
#include "server/store/erasure_log.h"
#include "server/store/postgres.h"
#include "server/store/preview.h"
#include "server/store/replay.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

#include <unistd.h>

/* A backup that has been checked, in a snapshot. */
typedef struct {
    int claim;
    Db *db;
} Backup;

static void backup_clear(Backup *backup) {
    db_free(backup->db);
    if (backup->claim >= 0)
        close(backup->claim);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backup, backup_clear)

static bool backup_open(Backup *backup, const char *path, GError **error) {
    if (strstr(path, ":/"))
        return cf_fail(error, CF_ERROR_INVALID, "a backup is a file's path, not a URL");
    /* A daemon that still writes to it would have those writes left behind. */
    backup->claim = sqlite_claim(path, false, error);
    if (backup->claim < 0)
        return false;
    Db *db = backup->db = db_new(path, DB_READER);
    db_begin(db, DB_SNAPSHOT);
    if (!schema_check(db))
        db_fail(db, CF_ERROR_INVALID, "%s is not a Crossface database", path);
    sqlite_check_integrity(db);
    return db_ok(db) || db_end(db, error);
}

typedef struct {
    Db *backup;
    bool shared;
    Restored *restored;
} Restore;

static void count_rows(Db *db, Restored *counts) {
    g_autoptr(GPtrArray) galleries = store_galleries(db);
    *counts = (Restored){0};
    for (size_t i = 0; i < galleries->len; i++) {
        const Gallery *gallery = galleries->pdata[i];
        counts->subjects += gallery->subjects;
        counts->templates += gallery->templates;
    }
}

static void restore(Txn *txn, void *context) {
    const Restore *job = context;
    if (job->shared)
        postgres_begin_long_write(txn->db);
    if (txn->short_of_space) /* it must not draw on the reserve, as other erasures may */
        db_fail(txn->db, CF_ERROR_DISK_FULL, "the database's disk is full");
    State live = txn->state;
    int64_t moment = store_state(job->backup).last_id;
    g_autoptr(GHashTable) owners = store_owners_of_moved(txn->db, moment);
    db_run(txn->db, "DELETE FROM changes");
    store_copy_tables(job->backup, txn->db);
    txn->state = store_state(txn->db);
    txn->state.last_id = MAX(txn->state.last_id, live.last_id);
    txn->state.last_subject = MAX(txn->state.last_subject, live.last_subject);
    Restored before;
    count_rows(txn->db, &before);
    store_replay_erasures(txn, 0, moment, owners);
    store_ensure_default_gallery(txn);
    count_rows(txn->db, job->restored);
    job->restored->left_out = before.templates - job->restored->templates;
    store_log_catalog_change(txn);
    txn->erased = true;
}

bool store_restore(const char *location, const char *path, Restored *restored, GError **error) {
    g_auto(Backup) backup = {.claim = -1};
    if (!backup_open(&backup, path, error))
        return false;
    g_autoptr(Store) store = store_open(location, true, error);
    return store &&
           store_write(store, restore, &(Restore){backup.db, store_is_shared(store), restored},
                       NULL, error);
}

bool store_preview_restore(const char *location, const char *path, RestorePreview *preview,
                           GError **error) {
    g_auto(Backup) backup = {.claim = -1};
    bool shared = db_is_postgres(location);
    if ((!shared && !store_check_path(location, error)) || !backup_open(&backup, path, error))
        return false;
    g_autoptr(GArray) erasures = g_array_new(false, false, sizeof(Erasure));
    if (!shared)
        erasure_log_read(location, erasures);
    g_autoptr(Db) live = shared || access(location, F_OK) == 0 ? db_new(location, DB_READER) : NULL;
    if (live)
        db_begin(live, DB_SNAPSHOT);
    store_compare_with_backup(live && schema_check(live) ? live : NULL, backup.db, erasures,
                              preview);
    return (!live || db_end(live, error)) && db_end(backup.db, error);
}
