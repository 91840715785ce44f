#include "server/store/copy.h"

#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/erase.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { ERASURE_BATCH = 4096 };

typedef struct {
    const char *name;
    const char *types; /* a DbType for each column */
    bool kept;         /* a restore adds to it, and replaces nothing */
} Table;

/* `changes` is left out: without it, every follower loads afresh. Whoever adds a migration must
 * also bring an older backup's rows into these shapes. */
static const Table TABLES[] = {
    {"state", "iiiittiiii", false}, {"models", "itb", false},  {"galleries", "itiiiii", false},
    {"subjects", "iitti", false},   {"terms", "ibi", false},   {"templates", "iiitttbi", false},
    {"vectors", "ib", false},       {"codes", "iiiib", false}, {"crops", "ib", false},
    {"pending", "it", false},       {"erasures", "iii", true}, {"access_keys", "ibttttrii", true},
    {"audit", "iittttti", true},
};

static const char *lasting(char *sql) {
    const char *interned = g_intern_string(sql);
    g_free(sql);
    return interned;
}

static const char *insertion(const Table *table) {
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES (?1", table->name);
    for (size_t i = 1; table->types[i]; i++)
        g_string_append_printf(sql, ", ?%zu", i + 1);
    g_string_append(sql, table->kept ? ") ON CONFLICT DO NOTHING" : ")");
    return lasting(g_string_free(sql, false));
}

static void copy_table(Db *from, Db *to, const Table *table) {
    if (!table->kept)
        db_run(to, lasting(g_strconcat("DELETE FROM ", table->name, NULL)));
    DbValue row[DB_MAX_VALUES];
    DbStatement insert = {.purpose = DB_INSERT,
                          .sql = insertion(table),
                          .values = row,
                          .count = strlen(table->types)};
    db_query(from, lasting(g_strconcat("SELECT * FROM ", table->name, NULL)));
    while (db_ok(to) && db_next(from)) {
        for (size_t i = 0; i < insert.count; i++)
            row[i] = db_value(from, (int)i, (DbType)table->types[i]);
        db_execute(to, &insert);
    }
}

/* Ends the transaction on `from`; a failure there fails `to`. */
static void copy_tables(Db *from, Db *to) {
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        copy_table(from, to, &TABLES[i]);
    GError *error = NULL;
    if (!db_end(from, &error))
        db_take_error(to, error);
}

static bool copy_step(Db *writer, void *context, GError **error) {
    SqliteCopy *copy = context;
    copy->from = writer;
    return sqlite_copy_step(copy, error);
}

/* On the writer, a few pages a turn: a long read would hold every erasure up. */
static bool copy_pages(Store *store, Db *to, GError **error) {
    SqliteCopy copy = {.to = to};
    while (!copy.done)
        if (!store_use_writer(store, copy_step, &copy, error))
            return false;
    return true;
}

static bool copy_rows(Store *store, Db *to, GError **error) {
    g_autoptr(Db) from = db_new(store_location(store), DB_READER);
    db_begin(to, DB_WRITE);
    schema_migrate(to);
    db_begin(from, DB_SNAPSHOT);
    copy_tables(from, to);
    return db_end(to, error);
}

static bool write_copy(Store *store, const char *path, GError **error) {
    g_autoptr(Db) to = db_new(path, DB_SCRATCH);
    return store_is_shared(store) ? copy_rows(store, to, error) : copy_pages(store, to, error);
}

static bool cannot_write(const char *path, GError **error) {
    CfStatus status = errno == EEXIST ? CF_ERROR_CONFLICT : CF_ERROR_IO;
    return cf_fail(error, errno == ENOSPC ? CF_ERROR_DISK_FULL : status, "cannot write %s: %s",
                   path, g_strerror(errno));
}

static bool flush(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool flushed = file >= 0 && fsync(file) == 0;
    if (file >= 0)
        close(file);
    return flushed;
}

/* Taking the name first keeps the rename from replacing anyone else's file. */
static bool publish(const char *partial, const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int file = flush(partial) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file >= 0)
        close(file);
    return (file >= 0 && rename(partial, path) == 0 && flush(folder)) || cannot_write(path, error);
}

bool store_backup(Store *store, const char *path, GError **error) {
    if (access(path, F_OK) == 0)
        return cf_fail(error, CF_ERROR_CONFLICT, "%s exists already", path);
    g_autofree char *partial = g_strconcat(path, ".partial-XXXXXX", NULL);
    int file = g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot_write(path, error);
    close(file);
    bool written = write_copy(store, partial, error) && publish(partial, path, error);
    if (!written)
        unlink(partial);
    return written;
}

typedef struct {
    Db *backup;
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

static void repeat_erasures(Txn *txn) {
    int64_t after = 0;
    for (bool more = true; more;) {
        g_autoptr(GArray) erasures = store_erasures(txn->db, after, ERASURE_BATCH);
        for (size_t i = 0; i < erasures->len; i++) {
            store_repeat_erasure(txn, &g_array_index(erasures, Erasure, i));
            after = g_array_index(erasures, Erasure, i).id;
        }
        more = erasures->len == ERASURE_BATCH;
    }
    while (store_sweep(txn))
        continue;
}

static void restore(Txn *txn, void *context) {
    const Restore *job = context;
    State live = txn->state;
    db_run(txn->db, "DELETE FROM changes");
    copy_tables(job->backup, txn->db);
    txn->state = store_state(txn->db);
    txn->state.last_id = MAX(txn->state.last_id, live.last_id);
    txn->state.last_subject = MAX(txn->state.last_subject, live.last_subject);
    Restored before;
    count_rows(txn->db, &before);
    repeat_erasures(txn);
    store_ensure_default_gallery(txn);
    count_rows(txn->db, job->restored);
    job->restored->left_out = before.templates - job->restored->templates;
    store_log_catalog_change(txn);
    txn->erased = true;
}

static bool restore_from(const char *location, const char *path, Restored *restored,
                         GError **error) {
    g_autoptr(Db) backup = db_new(path, DB_READER);
    db_begin(backup, DB_SNAPSHOT);
    if (!schema_check(backup))
        db_fail(backup, CF_ERROR_INVALID, "%s is not a Crossface database", path);
    sqlite_check_integrity(backup);
    if (!db_ok(backup))
        return db_end(backup, error);
    g_autoptr(Store) store = store_open(location, error);
    return store && store_write(store, restore, &(Restore){backup, restored}, NULL, error);
}

bool store_restore(const char *location, const char *backup, Restored *restored, GError **error) {
    if (strstr(backup, ":/"))
        return cf_fail(error, CF_ERROR_INVALID, "a backup is a file's path, not a URL");
    /* A daemon that still writes to it would have those writes left behind. */
    int claim = sqlite_claim(backup, false, error);
    if (claim < 0)
        return false;
    bool done = restore_from(location, backup, restored, error);
    close(claim);
    return done;
}
