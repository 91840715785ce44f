/* How writes reach the database: the lock among daemons, the room on disk, the commit, and the
 * scrubbing after an erasure. store.c decides whose turn it is, and only that thread enters here.
 */
#pragma once

#include "server/store/erasure_log.h"
#include "server/store/reserve.h"

#include <stdatomic.h>

/* One caller's write, or its use of the writer's connection. It lies on that caller's stack. */
typedef struct WriteJob {
    Work work;
    bool (*use)(Db *db, void *context, GError **error);
    void *context;
    GError *error;
    int64_t last_change;
    bool erased, may_use_reserve, done;
    struct WriteJob *next;
} WriteJob;

typedef struct {
    Db *db;
    const char *location;
    bool shared;  /* PostgreSQL */
    bool patient; /* it waits for the write lock without limit */
    uint32_t tag;
    int64_t name; /* random; its row in `receipts` */

    /* SQLite only. */
    int file;
    ErasureLog *erasure_log;
    Reserve *reserve;

    /* Any thread may use these two. */
    atomic_bool unscrubbed, stopping;
} Writer;

bool writer_migrate(Writer *writer, GError **error);

/* Runs a list of jobs, as few transactions as it can, and leaves each one's outcome in it. */
void writer_run(Writer *writer, WriteJob *jobs);

/* Leaves nothing of what was erased in SQLite's files, and saves the record of it. */
bool writer_scrub(Writer *writer, GError **error);
