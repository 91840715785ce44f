/* From a request's method, path, query and body to a route and its arguments. */
#pragma once

#include "server/api/route.h"

/* `path` is still escaped. HEAD finds the route for GET. */
const Route *route_find(const char *method, Span path, GError **error);

/* The methods that `path` takes, as an Allow header lists them. The caller frees the text. */
char *route_methods(Span path);

/* Reads all the parameters of a request to `route` into zeroed `arguments`, which the caller
 * clears whatever the outcome. */
bool route_read_arguments(const Route *route, const HttpRequest *request, Arguments *arguments,
                          GError **error);
