#include "server/store/db.h"

#include "server/store/driver.h"

bool db_is_postgres(const char *location) {
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

Db *db_new(const char *location, DbRole role) {
    Db *db = g_new0(Db, 1);
    db->driver = db_is_postgres(location) ? &POSTGRES_DRIVER : &SQLITE_DRIVER;
    db->location = g_strdup(location);
    db->role = role;
    return db;
}

void db_free(Db *db) {
    if (!db)
        return;
    db->driver->disconnect(db);
    g_clear_error(&db->error);
    g_free(db->keys);
    g_free(db->location);
    g_free(db);
}

void db_expect_slow(Db *db) {
    db->expects_slow = true;
}

void db_set_reach(Db *db, Reach reach) {
    db->reach = reach;
}

bool db_reaches_everyone(const Db *db) {
    return !db->reach.holds;
}

bool db_reaches(const Db *db, const char *metadata) {
    return db_reaches_everyone(db) || (metadata && db->reach.holds(db->reach.context, metadata));
}

bool db_lock_timed_out(const Db *db) {
    return db->lock_timed_out;
}

bool db_ok(const Db *db) {
    return !db->error;
}

int db_status(const Db *db) {
    return db->error ? db->error->code : -1;
}

void db_take_error(Db *db, GError *error) {
    if (db->error)
        g_error_free(error);
    else
        db->error = error;
}

void db_fail(Db *db, CfStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    db_take_error(db, g_error_new_valist(CF_ERROR, status, format, arguments));
    va_end(arguments);
}

static void finish_rows(Db *db) {
    if (db->has_rows && db->link)
        db->driver->finish(db);
    db->has_rows = false;
}

void db_begin(Db *db, DbMode mode) {
    db->driver->connect(db);
    for (const char *const *step = db->driver->begin[mode]; *step; step++) {
        db->in_transaction = true;
        db_run(db, *step);
    }
}

bool db_end(Db *db, GError **error) {
    if (db->in_transaction) {
        db_query(db, "COMMIT");
        db_next(db);
    }
    finish_rows(db);
    if (db->error && db->in_transaction && db->link)
        db->driver->roll_back(db);
    g_clear_pointer(&db->keys, g_free);
    db->in_transaction = db->expects_slow = db->lock_timed_out = false;
    db->reach = (Reach){0};
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

void db_execute(Db *db, const DbStatement *statement) {
    g_assert(statement->count + (statement->keys != NULL) <= DB_MAX_VALUES);
    finish_rows(db);
    if (db->error || (statement->keys && !statement->key_count))
        return;
    db->key_index = 0;
    db->driver->execute(db, statement);
    db->has_rows = statement->purpose == DB_QUERY;
}

static DbValue *renew_keys(Db *db, size_t count) {
    finish_rows(db);
    return db->keys = g_renew(DbValue, db->keys, count + 1);
}

const DbValue *db_integer_keys(Db *db, const int64_t *integers, size_t count) {
    DbValue *keys = renew_keys(db, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = as_integer(integers[i]);
    return keys;
}

const DbValue *db_text_keys(Db *db, const char *const *texts, size_t count) {
    DbValue *keys = renew_keys(db, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = as_text(texts[i]);
    return keys;
}

bool db_next(Db *db) {
    if (db->has_rows && !db->error && db->driver->next(db))
        return true;
    finish_rows(db);
    return false;
}

size_t db_key_index(const Db *db) {
    return db->key_index;
}

DbValue db_value(Db *db, int column, DbType type) {
    return db->driver->value(db, column, type);
}

int64_t db_integer(Db *db, int column) {
    return db_value(db, column, DB_INTEGER).integer;
}

const char *db_text(Db *db, int column) {
    return db_value(db, column, DB_TEXT).data;
}

Blob db_blob(Db *db, int column) {
    DbValue value = db_value(db, column, DB_BLOB);
    return (Blob){value.data, value.size};
}

char *db_string(Db *db, int column) {
    return g_strdup(db_text(db, column));
}

GBytes *db_bytes(Db *db, int column) {
    DbValue value = db_value(db, column, DB_BLOB);
    return value.null ? NULL : g_bytes_new(value.data, value.size);
}

int64_t db_next_integer(Db *db) {
    return db_next(db) ? db_integer(db, 0) : 0;
}

GArray *db_integers(Db *db) {
    GArray *integers = g_array_new(false, false, sizeof(int64_t));
    while (db_next(db)) {
        int64_t integer = db_integer(db, 0);
        g_array_append_val(integers, integer);
    }
    return integers;
}

int db_version(Db *db) {
    return db_ok(db) ? db->driver->version(db) : 0;
}

void db_migrate(Db *db, const char *script, int version) {
    finish_rows(db);
    if (db_ok(db))
        db->driver->migrate(db, script, version);
}
