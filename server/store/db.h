/* One connection to SQLite or PostgreSQL, used by one thread at a time.
 *
 * Errors stick: after the first, statements do nothing and queries have no rows, and db_end()
 * rolls back and reports it. So a transaction reads as a plain list of steps.
 *
 * SQL is what both databases accept, with parameters ?1, ?2... It must be a string that lives for
 * ever, since prepared statements are found by its address. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/store/statement.h"

bool db_is_postgres(const char *location);

/* It connects when it is first used, and again after the connection was lost. */
Db *db_new(const char *location, DbRole role);
void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

void db_begin(Db *db, DbMode mode);
/* Commits, or rolls back and reports the first error. The connection is then as new. */
bool db_end(Db *db, GError **error);

/* PostgreSQL is given up when it is silent for some seconds. This lifts that for the rest of a
 * transaction whose statements may work through a whole table. */
void db_expect_slow(Db *db);

/* Holds until the next call or db_end(). subjects.h says what it does. */
void db_set_reach(Db *db, Reach reach);
bool db_reaches_everyone(const Db *db);
bool db_reaches(const Db *db, const char *metadata); /* NULL stands for someone who is erased */

/* Whether the transaction has failed only because PostgreSQL stopped waiting for a lock. */
bool db_lock_timed_out(const Db *db);

bool db_ok(const Db *db);
int db_status(const Db *db); /* the error's CfStatus, or -1 */
void db_fail(Db *db, CfStatus status, const char *format, ...) G_GNUC_PRINTF(3, 4);
void db_take_error(Db *db, GError *error);

/* Ends the query before, if any. What the values point to must outlive this one's rows. */
void db_execute(Db *db, const DbStatement *statement);

#define DB_VALUES(...) ((const DbValue[]){{0}, __VA_ARGS__})
#define DB_EXECUTE(db, purpose, sql, keys, key_count, ...)                                         \
    db_execute(db, &(DbStatement){purpose, sql, keys, key_count, DB_VALUES(__VA_ARGS__) + 1,       \
                                  sizeof DB_VALUES(__VA_ARGS__) / sizeof(DbValue) - 1})

/* These two do not wait for PostgreSQL, so their errors may show later. An insertion has the form
 * "INSERT INTO t VALUES (?1, ... ?n)", and a run of them is sent as one statement a table. */
#define db_run(db, sql, ...) DB_EXECUTE(db, DB_RUN, sql, NULL, 0, __VA_ARGS__)
#define db_insert(db, sql, ...) DB_EXECUTE(db, DB_INSERT, sql, NULL, 0, __VA_ARGS__)

#define db_query(db, sql, ...) DB_EXECUTE(db, DB_QUERY, sql, NULL, 0, __VA_ARGS__)
/* The rows of one query for each key, in one round trip. */
#define db_query_each(db, sql, keys, count, ...)                                                   \
    DB_EXECUTE(db, DB_QUERY, sql, keys, count, __VA_ARGS__)

/* Keys for it, never NULL. The connection owns them, until the next are made or db_end(). */
const DbValue *db_integer_keys(Db *db, const int64_t *integers, size_t count);
const DbValue *db_text_keys(Db *db, const char *const *texts, size_t count);

/* Moves to the next row, whose values last until the next call. */
bool db_next(Db *db);
size_t db_key_index(const Db *db); /* which of db_query_each()'s keys gave this row */

DbValue db_value(Db *db, int column, DbType type);
int64_t db_integer(Db *db, int column);  /* NULL is 0 */
const char *db_text(Db *db, int column); /* or NULL */
Blob db_blob(Db *db, int column);
char *db_string(Db *db, int column);  /* a copy */
GBytes *db_bytes(Db *db, int column); /* a copy, or NULL */

/* The first column of the next row, or 0 if there is none. */
int64_t db_next_integer(Db *db);
/* The first column of the remaining rows, as int64_t. The caller unrefs the array. */
GArray *db_integers(Db *db);

/* The schema's number; 0 in an empty database. It writes nothing. */
int db_version(Db *db);
/* Inside a write: runs a file of schema/, and records its number. */
void db_migrate(Db *db, const char *script, int version);
