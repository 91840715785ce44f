/* What only SQLite has. Unless noted, these run on the writer, between transactions. */
#pragma once

#include "server/store/db.h"

/* Creates the file if `create`, and keeps other processes of ours off it until the descriptor that
 * is returned is closed; -1 on failure. Close it last, for that also drops SQLite's own locks. */
int sqlite_claim(const char *path, bool create, GError **error);

/* The first write to a file: sets the page size and turns the write-ahead log on. */
bool sqlite_prepare_file(Db *db, GError **error);

/* Leaves nothing of what has been deleted in the file or its log. */
bool sqlite_scrub(Db *db, GError **error);

void sqlite_drop_cache(Db *db);

/* Inside a write: the size in bytes that the file will have with it. */
int64_t sqlite_file_size(Db *db);

/* Inside a transaction on any connection: fails it if the file is damaged. */
void sqlite_check_integrity(Db *db);

/* A copy made a few pages at a time, which takes in what `from` writes meanwhile. */
typedef struct {
    Db *from, *to;
    struct sqlite3_backup *backup;
    bool done;
} SqliteCopy;

/* Call it until `done`; a failure also ends the copy. */
bool sqlite_copy_step(SqliteCopy *copy, GError **error);

/* The name of a file system for SQLite that blanks the unused middle of each page it writes. */
const char *sqlite_blanking_vfs(void);
