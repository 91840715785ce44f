/* The folder of network files. */
#pragma once

#include "core/runtime/base/error.h"

enum { CF_SHA256_SIZE = 65 }; /* in hexadecimal, with the NUL */

/* The path of a file in CROSSFACE_WEIGHTS or, with that unset, in the installed folders. If it is
 * missing, the error says how to get it. The caller frees it. */
char *cf_weights_find(const char *name, GError **error);

/* The contents of that file, which must have the hash `sha256`. The caller releases them. */
GBytes *cf_weights_read(const char *name, const char *sha256, GError **error);

bool cf_weights_hash(const char *name, char sha256[CF_SHA256_SIZE], GError **error);
