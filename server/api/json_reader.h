/* Strict JSON. cJSON alone accepts broken UTF-8, trailing junk, duplicate names and 1e999, cuts
 * strings at \u0000, and takes forty times the text's size. So text is checked here first, and a
 * request's long base64 strings are then used where they lie. */
#pragma once

#include "server/api/errors.h"
#include "server/api/span.h"

enum { JSON_MAX_DEPTH = 32, JSON_MAX_VALUES = 4096 };

/* `name` and `value` are JSON text, a string with its quotes. */
typedef bool (*JsonVisitor)(Span name, Span value, void *context, GError **error);

/* Without a byte order mark and surrounding space. */
Span json_trim(Span text);

/* Checks that `text` is one object, and shows its members to `visit`, which may be NULL. */
bool json_read_object(Span text, JsonVisitor visit, void *context, GError **error);

/* The content of a checked string: in place if it has no escapes, else in `*copy`, to be freed. */
Span json_string(Span string, char **copy);

/* The text of an object on one line, with numbers exactly as they were written. */
char *json_compact_object(Span text, GError **error);
