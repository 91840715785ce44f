/* The database: one writer, whose callers share commits, and a pool of readers.
 *
 * Any thread may read and write. There is no writer thread: a caller that finds no write running
 * leads, and runs all that are queued in one transaction, so that they share its flush to disk
 * (group commit). One mutex guards that queue and the idle readers. It is never held during a
 * statement, and no other lock is taken under it. */
#pragma once

#include "server/store/txn.h"

typedef struct Store Store;

/* Migrates the database, and erases again whatever an older copy of it has brought back. A write
 * waits twice postgres_timeout() for other daemons' writes, or without limit if the store is
 * `patient`. */
Store *store_open(const char *location, bool patient, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Refuses a mistyped URL, which must not become a file's name, since messages show that. */
bool store_check_path(const char *path, GError **error);

/* From now on no write waits long for other daemons, so that this one can stop. */
void store_stop_waiting(Store *store);

bool store_is_shared(const Store *store); /* whether other daemons may write to it */
const char *store_location(const Store *store);

/* A reader, which goes back with store_end_read(). A thread holds one at a time. */
Db *store_read(Store *store, DbMode mode);
bool store_end_read(Store *store, Db *db, GError **error);

/* Returns when the work is durable. `last_change`, which may be NULL, is set once it has been
 * committed, even if the scrubbing then fails. */
bool store_write(Store *store, Work work, void *context, int64_t *last_change, GError **error);

/* Gives `use` the writer's connection, in its turn and between transactions. */
bool store_use_writer(Store *store, bool (*use)(Db *db, void *context, GError **error),
                      void *context, GError **error);

/* Frees the pages that the writer holds in memory. */
void store_drop_cache(Store *store);

/* Finishes a scrubbing that failed, if there is one. */
bool store_retry_scrub(Store *store, GError **error);
