/* The numbered migrations of schema/, which are built into the program. */
#pragma once

#include "server/store/db.h"

/* The database's version, 0 if it is empty. One that is newer than this program fails. */
int schema_check(Db *db);

/* Inside a write: runs the migrations that the database lacks. */
void schema_migrate(Db *db);
