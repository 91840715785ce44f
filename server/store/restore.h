/* Restoring a backup, and foretelling what that would change; server/gallery/service.h says what
 * they promise. */
#pragma once

#include "server/store/rows.h"
#include "server/store/store.h"

bool store_restore(const char *location, const char *backup, Restored *restored, GError **error);
bool store_preview_restore(const char *location, const char *backup, RestorePreview *preview,
                           GError **error);
