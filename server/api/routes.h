/* The route table: all that the API offers, as data. To add a route:
 *
 * 1. Write handle_NAME() in a file of this folder, and declare it in handlers.h. List a new file in
 *    local.mk, and a new parameter in parameters.h and parameters.c.
 * 2. Add its row to routes.c. The scope, the gallery, the audit entry and the metrics follow from
 * it.
 * 3. Describe it in schema/openapi.yaml, with NAME as its operationId.
 * 4. Unless it is for admin keys, add NAME to its scope in tests/api/access_test.c. */
#pragma once

#include "server/api/route.h"

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;
