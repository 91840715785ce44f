/* From the text of a parameter to a checked value of its type. */
#pragma once

#include "server/api/errors.h"
#include "server/api/parameters.h"
#include "server/text/span.h"

typedef union {
    char *text;    /* names, texts, choices and objects */
    char **names;  /* ends with NULL */
    GBytes *bytes; /* a file may borrow the request's body */
    double number; /* also integers and booleans */
    int64_t time;  /* microseconds since 1970 */
    float eyes[4];
} Value;

typedef enum {
    ORIGIN_TEXT, /* a path, query or URL-encoded form */
    ORIGIN_BODY, /* bytes that outlive the value: the raw body or a multipart part */
    ORIGIN_JSON, /* checked JSON text */
} Origin;

/* After a success the value is the caller's to clear. */
bool value_read(const ParameterSpec *spec, Span text, Origin origin, Value *value, GError **error);
void value_clear(const ParameterSpec *spec, Value *value);
