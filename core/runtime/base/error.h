/* Every failure in Crossface is a GError in one domain: a status for programs, and a message
 * for people that names the cause. Messages may reach logs, so they hold no subject's name. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CF_ERROR (cf_error_quark())

typedef enum {
    CF_ERROR_INVALID,            /* a parameter, setting or input file is wrong */
    CF_ERROR_BAD_PICTURE,        /* empty, broken or not a picture */
    CF_ERROR_UNSUPPORTED_FORMAT, /* a picture, in a format that is not read */
    CF_ERROR_TOO_LARGE,          /* past a stated limit */
    CF_ERROR_NO_FACE,
    CF_ERROR_SEVERAL_FACES,
    CF_ERROR_POOR_FACE,
    CF_ERROR_UNKNOWN_MODALITY,
    CF_ERROR_MISSING_BAND,
    CF_ERROR_BAD_MODEL,   /* a model file or network is damaged, missing or too new */
    CF_ERROR_WRONG_MODEL, /* data that belongs to another model */
    CF_ERROR_NOT_FOUND,
    CF_ERROR_CONFLICT,
    CF_ERROR_FORBIDDEN, /* not for this key */
    CF_ERROR_NUMERIC,   /* a singular or indefinite system */
    CF_ERROR_NO_MEMORY,
    CF_ERROR_DISK_FULL,
    CF_ERROR_IO,
    CF_ERROR_UNAVAILABLE, /* may succeed later */
} CfStatus;

GQuark cf_error_quark(void);

void cf_set_error(GError **error, CfStatus status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Set `error` and give the failure value, for `return cf_fail(...)`. They are macros so that
 * the compiler and the analyser see that value. */
#define cf_fail(...) (cf_set_error(__VA_ARGS__), false)
#define cf_fail_null(...) (cf_set_error(__VA_ARGS__), NULL)
