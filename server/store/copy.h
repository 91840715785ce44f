/* Copies a database row by row, between either kind, for a backup or a restore. */
#pragma once

#include "server/store/db.h"

/* Inside a snapshot of `from` and a write to `to`, whose schema is the latest. Keys, erasures and
 * the audit trail are added to those of `to`, and the rest replaced. It ends the snapshot, and a
 * failure of either fails `to`. */
void store_copy_tables(Db *from, Db *to);

/* How many columns of a table are copied; 0 if it is left out. A test holds this to the schema. */
size_t store_copied_columns(const char *table);
