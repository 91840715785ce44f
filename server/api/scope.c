#include "server/api/scope.h"

#include <string.h>

const char *const SCOPE_NAMES[SCOPE_COUNT + 1] = {
    [SCOPE_PUBLIC] = "public",   [SCOPE_ANY] = "any",       [SCOPE_DECIDE] = "decide",
    [SCOPE_MONITOR] = "monitor", [SCOPE_SEARCH] = "search", [SCOPE_ENROLL] = "enroll",
    [SCOPE_ADMIN] = "admin",
};

Scope scope_named(const char *name) {
    for (Scope scope = SCOPE_DECIDE; scope < SCOPE_COUNT; scope++)
        if (strcmp(name, SCOPE_NAMES[scope]) == 0)
            return scope;
    return SCOPE_PUBLIC;
}

bool scope_allows(Scope held, Scope needed) {
    return held >= needed && !(held == SCOPE_MONITOR && needed == SCOPE_DECIDE);
}
