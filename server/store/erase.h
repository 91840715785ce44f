/* Erasure, and the record of it that keeps a restore from undoing it. The record holds only ids,
 * which say nothing about anyone and are never used again. */
#pragma once

#include "server/store/txn.h"

/* The letters are stored. */
typedef enum {
    ERASED_TEMPLATE = 't',
    ERASED_EXAMPLE = 'e', /* a template whose subject stays, even with none left */
    ERASED_SUBJECT = 's',
    ERASED_IF_EMPTY = 'd', /* a subject that went with its last template */
    ERASED_GALLERY = 'g',
    ERASED_CROPS = 'c', /* those that a gallery had then */
    ERASED_KEY = 'k',   /* revoked */
    /* No erasure: the template left its subject, whose erasure from then on does not cover it. */
    TEMPLATE_MOVED = 'm',
} ErasureKind;

typedef struct {
    int64_t id;
    ErasureKind kind;
    int64_t target;
} Erasure;

/* Erases and records. A gallery only loses its name here; the rest of it, and erased crops, are
 * left to store_purge(). Returns how many templates went. */
size_t store_erase(Txn *txn, ErasureKind kind, int64_t target);

/* Only records; an Erasure that is there already is left as it is. */
void store_record_erasure(Txn *txn, const Erasure *erasure);
void store_record_move(Txn *txn, int64_t template);

/* Erases what was recorded earlier, if it is there, as store_erase() does. */
size_t store_erase_again(Txn *txn, ErasureKind kind, int64_t target);

/* An array of the first `limit` Erasures with ids above `after`. */
GArray *store_erasures(Db *db, int64_t after, size_t limit);
int64_t store_last_erasure(Db *db);

/* Erases some of what deleted galleries still hold, or of the crops of galleries that keep none.
 * It is done in steps so that other writes go on, and the column `swept` marks how far it is.
 * Returns false if there was nothing to do. */
bool store_purge(Txn *txn);
bool store_needs_purge(Db *db);
