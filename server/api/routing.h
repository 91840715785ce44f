/* From a request's method, path, query and body to a route and its arguments. */
#pragma once

#include "server/api/route.h"

/* The request's path, still escaped, without its query or stray slashes. */
Span route_path(const HttpRequest *request);

/* The key in the request's path; empty unless the route has KEY_IN_PATH. */
Span route_secret(const Route *route, const HttpRequest *request);

/* `path` is still escaped. HEAD finds the route for GET. */
const Route *route_find(const char *method, Span path, GError **error);

/* The methods that `path` takes, as an Allow header lists them. The caller frees the text. */
char *route_methods(Span path);

/* Reads all the parameters of a request to `route` into zeroed `arguments`, which the caller
 * clears whatever the outcome. */
bool route_read_arguments(const Route *route, const HttpRequest *request, Arguments *arguments,
                          GError **error);
