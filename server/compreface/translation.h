/* CompreFace's names for parameters, and its form for errors. */
#pragma once

#include "server/api/route.h"

#define COMPREFACE_PREFIX "/api/v1/"

/* Sets `arguments` up to read CompreFace's names. Where the body is a bare array, `body` becomes an
 * object that holds it, which is returned for the caller to free; else the result is NULL. */
GString *compreface_adapt(const Route *route, Arguments *arguments, Span *body);

/* Adds the members "message" and "code" to `json`, and gives CompreFace's HTTP status. */
unsigned compreface_put_error(GString *json, const HttpRequest *request, const Arguments *arguments,
                              const GError *error);
