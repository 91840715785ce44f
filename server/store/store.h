/* The database: one writer, whose callers share commits, and a pool of readers.
 *
 * The other headers here hold the SQL. Those of their functions that take a Db work inside a
 * read or a write, and those that take a Txn inside a write. They report through db_fail(). */
#pragma once

#include "core/runtime/model/model.h"
#include "server/store/db.h"

typedef struct Store Store;

/* The one row of the table `state`; schema/001-initial.sql explains it. */
typedef struct {
    int64_t last_id, last_subject, last_change;
    int64_t model;
    char model_name[CF_MODEL_ID_SIZE], started_with[CF_MODEL_ID_SIZE];
    int64_t generation, litter, next_model;
    bool stopped;
} State;

State store_state(Db *db);

typedef struct {
    Db *db;
    State state;          /* written back at the commit */
    uint32_t tag;         /* random, and the same while the store is open */
    bool erased;          /* set to have the files scrubbed before the write returns */
    bool may_use_reserve; /* set, as `erased` implies, by work that a full disk must not stop */
    bool short_of_space;  /* the disk is so full that only such work is taken */
    int64_t subject;      /* whom the write concerns, for the audit trail */
} Txn;

/* Ids follow the clock in microseconds and never fall, so a database that was put back to an
 * earlier state does not use one again. They stay below 2^53. */
int64_t txn_new_id(Txn *txn);

/* Subjects are numbered without gaps, so that a set of them fits a bitmap; the tag in the low bits
 * keeps their ids from being used again. */
enum { SUBJECT_TAG_BITS = 22 };
int64_t txn_new_subject_id(Txn *txn);

static inline size_t subject_number(int64_t id) {
    return (size_t)(id >> SUBJECT_TAG_BITS);
}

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

/* It may run on another thread, and more than once: all but the last run were rolled back. */
typedef void (*Work)(Txn *txn, void *context);

/* Returns when the work is durable. `last_change`, which may be NULL, is set once it has been
 * committed, even if the scrubbing then fails. */
bool store_write(Store *store, Work work, void *context, int64_t *last_change, GError **error);

/* Whether a write that failed with `error` may have been made all the same. */
bool store_is_in_doubt(const GError *error);

/* Forgets the daemons that have not written since `time`. */
void store_prune_receipts(Db *db, int64_t time);

/* Gives `use` the writer's connection, in its turn and between transactions. */
bool store_use_writer(Store *store, bool (*use)(Db *db, void *context, GError **error),
                      void *context, GError **error);

/* Frees the pages that the writer holds in memory. */
void store_drop_cache(Store *store);

/* Finishes a scrubbing that failed, if there is one. */
bool store_retry_scrub(Store *store, GError **error);
