/* Additions to an error's message, on its way up to the client. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Puts "; ADVICE" after the message. */
static inline void append_advice(GError *error, const char *advice) {
    g_autofree char *cause = error->message;
    error->message = g_strconcat(cause, "; ", advice, NULL);
}

/* Puts "FIELD: " before the message that `error` holds, and gives false. */
#define blame(error, field) (g_prefix_error(error, "%s: ", field), false)
