/* A request's parameters, gathered from its path, query and body, and checked. It needs only
 * bytes. Files point into the body, which must outlive the arguments. */
#pragma once

#include "server/api/values.h"

typedef struct {
    Parameter parameter;
    char *name;
    Value value;
} Band;

/* Start with only `accepted`, `never_empty`, `rename` and `takes_frames` set. Any other empty value
 * counts as absent. */
typedef struct Arguments {
    ParameterSet accepted, never_empty, given;
    Value values[PARAMETER_COUNT];
    GArray *bands; /* of Band; NULL if there are none */
    /* If set, it gives the name under which each is read, or one with NULL data to ignore it. */
    Span (*rename)(const struct Arguments *arguments, Span name);
    bool takes_frames;       /* `image` may be repeated, or an array in JSON */
    GPtrArray *later_frames; /* of GBytes: each `image` after the first; or NULL */
} Arguments;

void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* A name that is not accepted, or that is given twice, is an error. */
bool arguments_add(Arguments *arguments, Span name, Span text, Origin origin, GError **error);

bool arguments_read_query(Arguments *arguments, Span query, GError **error);
bool arguments_read_json(Arguments *arguments, Span json, GError **error);

/* Multipart, JSON, a URL-encoded form, or a raw file. `content_type` may be NULL. */
bool arguments_read_body(Arguments *arguments, const char *content_type, Span body, GError **error);

/* Names the first of `required` that is absent. */
bool arguments_require(const Arguments *arguments, ParameterSet required, GError **error);

static inline bool argument_given(const Arguments *arguments, Parameter parameter) {
    return arguments->given & PARAMETER_BIT(parameter);
}

/* An absent one is NULL, or its fallback. The arguments own all that these give. */
const char *argument_text(const Arguments *arguments, Parameter parameter);
GBytes *argument_bytes(const Arguments *arguments, Parameter parameter);
double argument_number(const Arguments *arguments, Parameter parameter);
bool argument_flag(const Arguments *arguments, Parameter parameter);
bool argument_is(const Arguments *arguments, Parameter parameter, const char *choice);

/* Whether any picture, band or frame passes `test`. */
bool arguments_any_picture(const Arguments *arguments, bool (*test)(GBytes *picture));

/* The file PARAMETER.BAND, or NULL; and how many bands the parameter has. */
GBytes *argument_band(const Arguments *arguments, Parameter parameter, const char *band);
int argument_band_count(const Arguments *arguments, Parameter parameter);
