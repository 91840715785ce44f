/* The limits on names and metadata, which are the same on both databases, and merging metadata. */
#pragma once

#include "server/store/db.h"

enum { MAX_NAME_BYTES = 1024, MAX_METADATA_BYTES = 65536, MAX_METADATA_VALUES = 1024 };

#define NO_METADATA "{}"

/* `field` says in messages what it names. NULL passes. */
bool name_check(const char *field, const char *name, GError **error);
bool metadata_check(const char *metadata, GError **error); /* NULL passes */

/* `metadata` after the merge patch; a NULL patch changes nothing. If that is past the limits, the
 * transaction fails. The caller frees the text. */
char *metadata_patch(Db *db, const char *metadata, const char *patch);

/* `metadata` with the members of `other` that it lacks; as above. */
char *metadata_complete(Db *db, const char *metadata, const char *other);
