/* Backups; server/gallery/service.h says what they promise.
 *
 * A backup is written as NAME.partial-XXXXXX, which its writer keeps locked, and renamed when it is
 * whole. One that nobody has locked was left by a crash. */
#pragma once

#include "server/store/store.h"

bool store_backup(Store *store, const char *path, GError **error);

/* Deletes the unfinished backups in a folder that no process is writing, and counts them. */
size_t store_remove_unfinished_backups(const char *folder);
