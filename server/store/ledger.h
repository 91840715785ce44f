/* A copy of the table of erasures in a text file beside a SQLite database, DATABASE.erasures. It
 * is still there when a backup has been copied over the database, or the database is lost. */
#pragma once

#include "server/store/store.h"

typedef struct Ledger Ledger;

Ledger *ledger_open(const char *database, GError **error);
void ledger_close(Ledger *ledger);

/* Repeats the erasures that the file has and the database does not, and finishes any that was cut
 * short. Call it before saving. */
void ledger_replay(Ledger *ledger, Txn *txn);

/* Appends the Erasures of a database's file, if it has one, and changes nothing. */
void ledger_read(const char *database, GArray *erasures);

/* Between transactions: appends those that the file lacks, durably. */
bool ledger_save(Ledger *ledger, Db *db, GError **error);
