/* A copy of the table of erasures in a text file beside a SQLite database, DATABASE.erasures. It
 * is still there when a backup has been copied over the database, or the database is lost. */
#pragma once

#include "server/store/txn.h"

typedef struct ErasureLog ErasureLog;

/* Only the thread that has the writer's turn may use it. */
ErasureLog *erasure_log_open(const char *database, GError **error);
void erasure_log_close(ErasureLog *log);

/* Repeats the erasures that the file has and the database does not, and finishes any that was cut
 * short. Call it before saving. */
void erasure_log_replay(ErasureLog *log, Txn *txn);

/* Appends the Erasures of a database's file, if it has one, and changes nothing. */
void erasure_log_read(const char *database, GArray *erasures);

/* Between transactions: appends those that the file lacks, durably. */
bool erasure_log_save(ErasureLog *log, Db *db, GError **error);
