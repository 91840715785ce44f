/* Audit entries on their way to the disk, so that no read waits for a write.
 *
 * Any thread adds entries, under `lock`. The maintenance thread flushes them, and so does a request
 * that reads the trail. `flush_lock` is held for the whole of that write, and is taken first. */
#pragma once

#include "server/gallery/view.h"
#include "server/store/store.h"

/* One request. It borrows its strings. */
typedef struct {
    const char *key;           /* the key's name; NULL if there was none */
    const char *action;        /* such as "identify" */
    const char *request;       /* the request's id, or NULL */
    const char *gallery;       /* or NULL */
    const char *outcome;       /* NULL for "ok"; else such as "match" or an error's code */
    const char *liveness_test; /* of a decision: "texture", "turn", or NULL for none */
    int64_t subject;           /* a Subject's `ref`, or 0; writes set it themselves */
    bool recorded;
    /* All that a search of several covered, or NULL. Each but `gallery` gets an entry too, with no
     * subject, and "searched" in place of "match". The entries of one Audit lie together. */
    char *const *galleries;
} Audit;

typedef struct AuditQueue AuditQueue;

/* It borrows both. */
AuditQueue *audit_queue_new(Store *store, CurrentView *current);
void audit_queue_free(AuditQueue *queue);

/* Does nothing if `audit` is NULL or is recorded already. A full queue drops and counts it. */
void audit_queue_add(AuditQueue *queue, Audit *audit);
uint64_t audit_queue_dropped(AuditQueue *queue);

bool audit_queue_flush(AuditQueue *queue, GError **error);
/* CF_ERROR_UNAVAILABLE from a flush that fails until one succeeds. */
bool audit_queue_check(AuditQueue *queue, GError **error);

/* Past the queue, as part of the write that it describes. */
void audit_write(AuditQueue *queue, Txn *txn, const Audit *audit);
