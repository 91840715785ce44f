/* Which key did what, and when. Subjects and galleries are held by reference, so no name outlives
 * erasure.
 *
 * Describe each request in an Audit, pass it to the calls that take one (they accept NULL), and
 * end the request with audit_record(). A write that succeeds has by then recorded it in its own
 * transaction; anything else reaches the disk within a second, and nobody waits for that. */
#pragma once

#include "server/gallery/service.h"

typedef struct {
    const char *key;     /* the key's name; NULL if there was none */
    const char *action;  /* such as "identify" */
    const char *request; /* the request's id, or NULL */
    const char *gallery; /* or NULL */
    const char *outcome; /* NULL for "ok"; else such as "match" or an error's code */
    int64_t subject;     /* a Subject's `ref`, or 0; writes set it themselves */
    bool recorded;
    /* All that a search of several covered, or NULL. Each but `gallery` gets an entry too, with no
     * subject, and "searched" in place of "match". The entries of one Audit lie together. */
    char *const *galleries;
} Audit;

void audit_record(Service *service, Audit *audit); /* from memory */

/* AuditEntry pointers, newest first, including all recorded on this daemon so far. */
GPtrArray *audit_list(Service *service, const AuditQuery *query, GError **error);

/* Those on the disk after the entry `id`, oldest first. Ids rise in commit order on every daemon,
 * so a reader that goes on from the last one misses none. The caller owns the array. */
GPtrArray *audit_follow(Service *service, int64_t id, size_t limit, GError **error);
