/* Which key did what, and when. Subjects and galleries are held by reference, so no name outlives
 * erasure.
 *
 * Describe each request in an Audit, pass it to the calls that take one (they accept NULL), and
 * end the request with audit_record(). A write that succeeds has by then recorded it in its own
 * transaction; anything else reaches the disk within a second, and nobody waits for that. */
#pragma once

#include "server/gallery/service.h"

void audit_record(Service *service, Audit *audit); /* from memory */

/* From memory: CF_ERROR_UNAVAILABLE while what is recorded cannot be written. */
bool audit_check(Service *service, GError **error);

/* AuditEntry pointers, newest first, including all recorded on this daemon so far. */
GPtrArray *audit_list(Service *service, const AuditQuery *query, GError **error);

/* Those on the disk after the entry `id`, oldest first. Ids rise in commit order on every daemon,
 * so a reader that goes on from the last one misses none. The caller owns the array. */
GPtrArray *audit_follow(Service *service, int64_t id, size_t limit, GError **error);
