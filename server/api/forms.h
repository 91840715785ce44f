/* The two kinds of HTML form, read in place. libmicrohttpd's reader needs a connection, copies
 * every byte, and reports success for forms that it has not understood. */
#pragma once

#include "server/api/errors.h"
#include "server/text/span.h"

typedef bool (*FormVisitor)(Span name, Span value, void *context, GError **error);

/* Undoes %XX and, in a form or query, the + for a space. The result may hold zero bytes, and
 * the caller frees it. */
GString *form_unescape(Span text, bool plus_is_space, GError **error);

/* name=value&...; the spans last only for the visit. */
bool form_read_pairs(Span text, FormVisitor visit, void *context, GError **error);

/* multipart/form-data; values lie within `body`. */
bool form_read_parts(const char *content_type, Span body, FormVisitor visit, void *context,
                     GError **error);
