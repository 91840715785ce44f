#include "server/store/sqlite.h"

#include "server/store/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x43724663, /* "CrFc" */
    BUSY_PAUSE_US = 200,
    BUSY_TRIES = 25000,
    COPY_PAGES = 256,
    LOG_PAGES = 8192,
    FORMAT_OFFSET = 18, /* in the file's header; 2 there means a write-ahead log */
};

/* Temporary files would hold copies that no erasure reaches. */
#define COMMON_SETTINGS "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;"

/* An import changes the same pages of the indexes again and again, so changed pages stay in memory
 * and in the log for up to 128 MiB. */
static const char *const SETTINGS[] = {
    [DB_WRITER] = COMMON_SETTINGS "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192;"
                                  "PRAGMA cache_spill = 8192; "
                                  "PRAGMA journal_size_limit = 268435456;",
    [DB_READER] = COMMON_SETTINGS "PRAGMA cache_size = -1024;",
    [DB_SCRATCH] = COMMON_SETTINGS "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                                   "PRAGMA synchronous = OFF;",
};

typedef struct {
    sqlite3 *handle;
    GHashTable *prepared;
    sqlite3_stmt *current;
    const DbValue *keys;
    size_t key_count;
    int checkpoint_at;
} Link;

static void report(Db *db, int code) {
    const Link *link = db->link;
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(link->handle) : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        db_fail(db, CF_ERROR_DISK_FULL, "the database's disk is full");
    else if (code == SQLITE_BUSY)
        db_fail(db, CF_ERROR_UNAVAILABLE, "another program is holding the database");
    else if (code == SQLITE_NOMEM)
        db_fail(db, CF_ERROR_NO_MEMORY, "the database ran out of memory");
    else if (code == SQLITE_NOTADB)
        db_fail(db, CF_ERROR_INVALID, "%s is not a Crossface database", db->location);
    else
        db_fail(db, code == SQLITE_TOOBIG ? CF_ERROR_TOO_LARGE : CF_ERROR_IO,
                "the database failed: %s%s%s",
                code == SQLITE_ERROR ? sqlite3_errmsg(link->handle) : sqlite3_errstr(code),
                cause ? ": " : "", cause ? g_strerror(cause) : "");
}

static bool check(Db *db, int code) {
    bool fine = code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE;
    if (!fine)
        report(db, code);
    return fine;
}

static sqlite3 *handle_of(const Db *db) {
    return ((const Link *)db->link)->handle;
}

static void run_script(Db *db, const char *script) {
    if (db->link && db_ok(db))
        check(db, sqlite3_exec(handle_of(db), script, NULL, NULL, NULL));
}

/* Readers take microseconds, for which SQLite's own pauses are far too long. */
static int pause_briefly(G_GNUC_UNUSED void *context, int tries) {
    g_usleep(BUSY_PAUSE_US);
    return tries < BUSY_TRIES;
}

/* SQLite's own checkpoints wait for no reader, so among many searches the log would never start
 * over. If a reader outlasts the wait, the next try is as far off again. */
static int limit_log(void *context, sqlite3 *handle, const char *name, int pages) {
    Link *link = context;
    if (pages < LOG_PAGES)
        link->checkpoint_at = LOG_PAGES;
    else if (pages >= link->checkpoint_at &&
             sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL))
        link->checkpoint_at = pages + LOG_PAGES;
    return SQLITE_OK;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static void disconnect(Db *db) {
    g_autofree Link *link = g_steal_pointer(&db->link);
    if (!link)
        return;
    g_hash_table_unref(link->prepared);
    sqlite3_close(link->handle);
}

static void connect_file(Db *db) {
    if (db->link)
        return;
    Link *link = db->link = g_new0(Link, 1);
    link->prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    int access = db->role == DB_READER ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    /* An absolute path is never taken for a URI or for ":memory:". */
    g_autofree char *path = g_canonicalize_filename(db->location, NULL);
    if (check(db, sqlite3_open_v2(path, &link->handle, access | SQLITE_OPEN_NOMUTEX,
                                  sqlite_blanking_vfs()))) {
        sqlite3_busy_handler(link->handle, pause_briefly, NULL);
        sqlite3_wal_hook(link->handle, limit_log, link);
    }
    run_script(db, SETTINGS[db->role]);
    if (!db_ok(db))
        disconnect(db);
}

static int bind_value(sqlite3_stmt *statement, int place, const DbValue *value) {
    if (value->null)
        return sqlite3_bind_null(statement, place);
    if (value->type == DB_INTEGER)
        return sqlite3_bind_int64(statement, place, value->integer);
    if (value->type == DB_REAL)
        return sqlite3_bind_double(statement, place, value->real);
    if (value->type == DB_TEXT)
        return sqlite3_bind_text64(statement, place, value->data, value->size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    return sqlite3_bind_blob64(statement, place, value->data, value->size, SQLITE_STATIC);
}

static sqlite3_stmt *prepare(Db *db, const char *sql) {
    Link *link = db->link;
    sqlite3_stmt *statement = g_hash_table_lookup(link->prepared, sql);
    if (!statement && check(db, sqlite3_prepare_v3(link->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                   &statement, NULL)))
        g_hash_table_insert(link->prepared, (void *)sql, statement);
    return statement;
}

static bool next(Db *db) {
    Link *link = db->link;
    int code = sqlite3_step(link->current);
    while (code == SQLITE_DONE && link->keys && db->key_index + 1 < link->key_count) {
        sqlite3_reset(link->current);
        code = bind_value(link->current, 1, &link->keys[++db->key_index]);
        if (code == SQLITE_OK)
            code = sqlite3_step(link->current);
    }
    return check(db, code) && code == SQLITE_ROW;
}

static void finish(Db *db) {
    sqlite3_reset(((Link *)db->link)->current);
}

static void execute(Db *db, const DbStatement *statement) {
    Link *link = db->link;
    link->current = prepare(db, statement->sql);
    link->keys = statement->keys;
    link->key_count = statement->key_count;
    int place = 1;
    if (db_ok(db) && statement->keys)
        check(db, bind_value(link->current, place++, statement->keys));
    for (size_t i = 0; db_ok(db) && i < statement->count; i++)
        check(db, bind_value(link->current, place++, &statement->values[i]));
    if (db_ok(db) && statement->purpose != DB_QUERY) {
        next(db);
        finish(db);
    }
}

static DbValue value(Db *db, int column, DbType type) {
    sqlite3_value *cell = sqlite3_column_value(((Link *)db->link)->current, column);
    DbValue result = {.type = type, .null = sqlite3_value_type(cell) == SQLITE_NULL};
    if (type == DB_INTEGER) {
        result.integer = sqlite3_value_int64(cell);
    } else if (type == DB_REAL) {
        result.real = sqlite3_value_double(cell);
    } else {
        result.data = type == DB_TEXT ? sqlite3_value_text(cell) : sqlite3_value_blob(cell);
        result.size = (size_t)sqlite3_value_bytes(cell);
    }
    return result;
}

/* After some errors SQLite has rolled back by itself, and this one fails harmlessly. */
static void roll_back(Db *db) {
    sqlite3_exec(handle_of(db), "ROLLBACK", NULL, NULL, NULL);
}

static int version(Db *db) {
    db_query(db, "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
                 "FROM pragma_user_version, pragma_application_id");
    if (!db_next(db))
        return 0;
    if (db_integer(db, 1) != APPLICATION_ID && db_integer(db, 2) > 0)
        db_fail(db, CF_ERROR_INVALID, "%s is not a Crossface database", db->location);
    return (int)db_integer(db, 0);
}

static void migrate(Db *db, const char *script, int number) {
    g_autofree char *marks = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, number);
    run_script(db, script);
    run_script(db, marks);
}

const Driver SQLITE_DRIVER = {
    .begin = {[DB_READ] = {"BEGIN"}, [DB_SNAPSHOT] = {"BEGIN"}, [DB_WRITE] = {"BEGIN IMMEDIATE"}},
    .connect = connect_file,
    .disconnect = disconnect,
    .execute = execute,
    .next = next,
    .value = value,
    .finish = finish,
    .roll_back = roll_back,
    .version = version,
    .migrate = migrate,
};

static bool lock_file(int file, const char *path, GError **error) {
    return flock(file, LOCK_EX | LOCK_NB) == 0 ||
           cf_fail(error, CF_ERROR_CONFLICT,
                   "%s is in use by another crossfaced: stop that one first; daemons can share "
                   "only a PostgreSQL database",
                   path);
}

/* A backup has no log. SQLite would apply one that lies beside it, and so ruin it. */
static bool check_log(int file, const char *path, GError **error) {
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    struct stat status;
    uint8_t format = 0;
    bool foreign = stat(log, &status) == 0 && status.st_size > 0 &&
                   pread(file, &format, 1, FORMAT_OFFSET) == 1 && format == 1;
    return !foreign || cf_fail(error, CF_ERROR_CONFLICT,
                               "%s is a backup, and %s is the log of the database that it was "
                               "copied over: remove that log",
                               path, log);
}

int sqlite_claim(const char *path, bool create, GError **error) {
    int file = open(path, O_CLOEXEC | (create ? O_RDWR | O_CREAT : O_RDONLY), 0600);
    if (file < 0) {
        cf_set_error(error, errno == ENOENT ? CF_ERROR_NOT_FOUND : CF_ERROR_IO,
                     "cannot open %s: %s", path, g_strerror(errno));
    } else if (!lock_file(file, path, error) || !check_log(file, path, error)) {
        close(file);
        file = -1;
    }
    return file;
}

/* Large pages waste little room around vectors of a few kilobytes. The page count is what
 * sqlite_blanking_vfs() can handle: 512 GiB. */
bool sqlite_prepare_file(Db *db, GError **error) {
    connect_file(db);
    run_script(db, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
                   "PRAGMA max_page_count = 33554431;");
    return db_end(db, error);
}

void sqlite_drop_cache(Db *db) {
    sqlite3_db_release_memory(handle_of(db));
}

int64_t sqlite_file_size(Db *db) {
    db_query(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    return db_next_integer(db);
}

bool sqlite_scrub(Db *db, GError **error) {
    check(db,
          sqlite3_wal_checkpoint_v2(handle_of(db), NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL));
    /* Pages in the cache are not blanked, and would reach the log again as they are. */
    sqlite_drop_cache(db);
    return db_end(db, error);
}

void sqlite_check_integrity(Db *db) {
    db_query(db, "PRAGMA quick_check(1)");
    if (db_next(db) && g_strcmp0(db_text(db, 0), "ok") != 0)
        db_fail(db, CF_ERROR_INVALID, "%s is damaged", db->location);
}

bool sqlite_copy_step(SqliteCopy *copy, GError **error) {
    Db *to = copy->to;
    connect_file(to);
    if (!to->link)
        return db_end(to, error);
    if (!copy->backup) {
        copy->backup = sqlite3_backup_init(handle_of(to), "main", handle_of(copy->from), "main");
        if (!copy->backup)
            report(to, sqlite3_errcode(handle_of(to)));
    }
    int code = db_ok(to) ? sqlite3_backup_step(copy->backup, COPY_PAGES) : SQLITE_DONE;
    copy->done = code != SQLITE_OK;
    if (copy->done) {
        check(to, code);
        sqlite3_backup_finish(g_steal_pointer(&copy->backup));
        /* A file without a log can be read from a place that cannot be written. */
        run_script(to, "PRAGMA locking_mode = EXCLUSIVE; SELECT count(*) FROM sqlite_master;"
                       "PRAGMA journal_mode = DELETE;");
    }
    return db_end(to, error);
}
