/* The daemon's one JSON scanner. It checks text, finds values where they lie, and leaves building
 * trees to cJSON.
 *
 * cJSON cannot do the checking: it accepts broken UTF-8, trailing junk, repeated names and 1e999,
 * cuts strings at \u0000, and takes forty times the text's size (tests/api/parse_test.c has the
 * cases). It also rounds long numbers, and cJSON_Minify() loses its place at a string that ends
 * with a backslash. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/base/json.h"
#include "server/text/span.h"

enum { JSON_MAX_DEPTH = 32, JSON_MAX_VALUES = 4096 };

/* The status of text that is not JSON. It continues CfStatus. */
enum { JSON_MALFORMED = CF_ERROR_UNAVAILABLE + 1 };

/* `name` and `value` are JSON within the text being read, a string with its quotes. An array's
 * elements have an empty name. */
typedef bool (*JsonVisitor)(Span name, Span value, void *context, GError **error);

/* Without a byte order mark and surrounding space. */
Span json_trim(Span text);

/* Checks that `text` is one object, and shows its members to `visit`, which may be NULL. */
bool json_read_object(Span text, JsonVisitor visit, void *context, GError **error);

/* Shows the elements of an array that a JsonVisitor was given. */
bool json_read_array(Span array, JsonVisitor visit, void *context, GError **error);

/* The content of a checked string: in place if it has no escapes, else in `*copy`, to be freed. */
Span json_string(Span string, char **copy);

/* The text of an object on one line, with every value as it was written. The caller frees it. */
char *json_compact_object(Span text, GError **error);

/* An object as a tree whose numbers are cJSON_Raw, so that printing it keeps their digits. The
 * caller deletes it. NULL if the text is not JSON. */
cJSON *json_parse_exactly(const char *text);
