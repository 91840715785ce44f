#pragma once

#include "server/gallery/service.h"

/* Sees to it that an administrator can get in. Where no key can manage the others, it adds
 * CROSSFACE_ADMIN_KEY, or else a new key that it writes to `key_file`. With `renew` it adds one
 * whatever keys there are. */
bool first_key_ensure(Service *service, const char *key_file, bool renew, GError **error);
