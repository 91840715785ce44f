/* Access keys. Only a hash of each secret is stored. */
#pragma once

#include "server/gallery/audit.h"

/* From memory. An unknown, revoked or expired secret is CF_ERROR_NOT_FOUND. While the service is
 * not healthy a revocation could have been missed, so every secret is CF_ERROR_UNAVAILABLE. */
Key *key_find(Service *service, const char *secret, GError **error);

bool key_is_in_force(Service *service, int64_t id); /* from memory */

/* Key pointers, oldest first, revoked ones too. From memory. */
GPtrArray *key_list(Service *service);

/* Takes all but the id, the hash and when it was made or revoked from `settings`. A name in force,
 * or a secret that was ever added, is CF_ERROR_CONFLICT, and so is a modality that the model being
 * switched to lacks. */
Key *key_add(Service *service, const Key *settings, const char *secret, Audit *audit,
             GError **error);

/* Revokes the key in force that has this name. */
bool key_revoke(Service *service, const char *name, Audit *audit, GError **error);

/* Whether it is limited neither to some galleries nor by a filter. */
bool key_sees_everyone(const Key *key);

/* Whether the key is in force for good and can manage the others. */
bool key_is_administrator(const Key *key);

/* As key_revoke(), but leaving no administrator is CF_ERROR_CONFLICT. */
bool key_revoke_unless_last(Service *service, const char *name, Audit *audit, GError **error);
