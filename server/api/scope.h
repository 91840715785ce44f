/* What a key may do. */
#pragma once

#include <stdbool.h>

/* A key may do all that the scopes before its own may, except that `monitor` sees no decisions. */
typedef enum {
    SCOPE_PUBLIC, /* of a route: it needs no key */
    SCOPE_ANY,    /* of a route: every key will do */
    SCOPE_DECIDE,
    SCOPE_MONITOR,
    SCOPE_SEARCH,
    SCOPE_ENROLL,
    SCOPE_ADMIN,
    SCOPE_COUNT,
} Scope;

/* Ends with NULL. */
extern const char *const SCOPE_NAMES[SCOPE_COUNT + 1];

/* A name that is not known, perhaps from a newer version, allows nothing. */
Scope scope_named(const char *name);

bool scope_allows(Scope held, Scope needed);
