/* The numbered migrations of schema/, which are built into the program. To add one:
 *
 * 1. Write schema/NNN-name.sql for SQLite, with types in capitals, which the PostgreSQL driver
 *    respells. Add columns at a table's end.
 * 2. Append it to MIGRATIONS in server/store/local.mk.
 * 3. Describe the new table or column in TABLES in copy.c, or a restore would leave it out. A
 *    changed table needs a Conversion for older backups, and its earlier ones need the new column.
 * 4. Give each INSERT into a widened table its new value. */
#pragma once

#include "server/store/db.h"

/* The database's version, 0 if it is empty. One that is newer than this program fails. */
int schema_check(Db *db);

/* Inside a write: runs the migrations that the database lacks. */
void schema_migrate(Db *db);
