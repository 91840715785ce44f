/* A write in progress, and the state that every write reads first.
 *
 * Each table's SQL is in a module beside this one, which gives typed rows. Functions that take a Db
 * work inside a read or a write, and those that take a Txn inside a write. They report through
 * db_fail(), and then give NULL, 0 or an empty array. The caller owns every pointer and array that
 * they return. A row that a store_next_...() fills is borrowed until the next call on that Db. */
#pragma once

#include "core/runtime/model/model.h"
#include "server/store/db.h"

/* The one row of the table `state`; schema/001-initial.sql explains it. */
typedef struct {
    int64_t last_id, last_subject, last_change;
    int64_t model;
    char model_name[CF_MODEL_ID_SIZE], started_with[CF_MODEL_ID_SIZE];
    int64_t generation;
    int64_t stale_generation; /* still to be deleted, or 0; the column is `litter` */
    int64_t next_model;
    bool stopped;
} State;

State store_state(Db *db);
void store_save_state(Db *db, const State *state);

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

/* It may run on another thread, and more than once: all but the last run were rolled back. */
typedef void (*Work)(Txn *txn, void *context);

/* Whether a write that failed with `error` may have been made all the same. */
bool store_is_in_doubt(const GError *error);
void store_mark_in_doubt(GError *error);
