/* The log that each daemon follows. Writers take turns and draw ids while it is theirs, so a
 * reader that has seen an id has seen every lower one that will ever exist: nothing is skipped.
 * New templates need no entry each, since the same holds for their own ids. */
#pragma once

#include "server/store/txn.h"

/* The numbers are stored. */
typedef enum {
    CHANGE_ADDED = 1,    /* there are new templates */
    CHANGE_REMOVED = 2,  /* the template `target` is gone */
    CHANGE_MOVED = 3,    /* the template `target` now belongs to `subject` */
    CHANGE_MERGED = 4,   /* the templates of the subject `target` now belong to `subject` */
    CHANGE_METADATA = 5, /* `subject` has another name or metadata, or has come or gone */
    CHANGE_CATALOG = 6,  /* galleries, keys or models */
    CHANGE_EDITED = 7,   /* the metadata of the template `target` */
} ChangeKind;

typedef struct {
    ChangeKind kind;
    int64_t gallery, target, subject;
} Change;

void store_log_change(Txn *txn, Change change);
void store_log_catalog_change(Txn *txn);

/* The Changes after the one with id `last`. NULL if that one is not in the log, because it is too
 * old or the database was put back: the follower must then load everything afresh. */
GArray *store_changes_after(Db *db, int64_t last);

/* Drops the entries that only a follower from before `time` could want. */
void store_prune_changes(Db *db, int64_t time);
