/* A gallery's templates, a page at a time, as they were at one moment.
 *
 * No snapshot is held between pages, since that would hold up erasures for as long as a client
 * takes. Each page reads the change log instead. While no write touches a template that has been
 * given out, the moment moves on with the present. The first that does fixes it just before that
 * write: later templates are then left out, and a write that touches one which is still to come
 * makes the export impossible. */
#pragma once

#include "server/gallery/records.h"

/* Start with all zero. */
typedef struct {
    bool done;

    int64_t gallery, last_change;
    int64_t cursor, end; /* templates up to the first id are out; none after the second is due */
    bool moment_fixed, keep_crops;
} Export;

/* Visits the next `limit` or fewer templates, oldest first. `visit` must not block or call the
 * service, and its record lasts only for the call. Empty metadata is NULL. An export that writes
 * have made impossible is CF_ERROR_CONFLICT. */
bool export_page(Service *service, Engine *engine, const char *gallery, Export *export,
                 size_t limit, void (*visit)(const Record *record, void *context), void *context,
                 GError **error);
