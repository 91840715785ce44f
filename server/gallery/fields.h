/* Checks of names and metadata, which are the same on both databases. */
#pragma once

#include "server/store/store.h"

#define NO_METADATA "{}"

/* `field` says in messages what it names. NULL passes. */
bool name_check(const char *field, const char *name, GError **error);
bool metadata_check(const char *metadata, GError **error); /* NULL passes */

/* `metadata` after the merge patch; a NULL patch changes nothing. If that is past the limits, the
 * transaction fails. */
char *metadata_patch(Db *db, const char *metadata, const char *patch);

/* `metadata` with the members of `other` that it lacks; as above. */
char *metadata_complete(Db *db, const char *metadata, const char *other);

/* Adds a gallery, within the limit on their number. */
void gallery_add(Txn *txn, const char *name, bool keep_crops);
