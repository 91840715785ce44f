/* The route table: all that the API offers, as data. A new route needs a row in routes.c, a handler
 * that handlers.h declares, and an operation in schema/openapi.yaml. */
#pragma once

#include "server/api/route.h"

extern const Route ROUTES[];
extern const size_t ROUTE_COUNT;
