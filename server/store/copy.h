/* Backup and restore; server/gallery/service.h says what they promise. */
#pragma once

#include "server/store/rows.h"
#include "server/store/store.h"

bool store_backup(Store *store, const char *path, GError **error);
bool store_restore(const char *location, const char *backup, Restored *restored, GError **error);
