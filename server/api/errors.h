/* The error catalogue. Every failure reaches a client as {"error": {"code", "message"}}. */
#pragma once

#include "core/runtime/base/error.h"

/* Failures that only the API knows. They continue CfStatus, in the same domain. */
enum {
    API_MALFORMED = CF_ERROR_UNAVAILABLE + 1,
    API_UNKNOWN_PARAMETER,
    API_MISSING_PARAMETER,
    API_UNAUTHORIZED,
    API_FORBIDDEN,
    API_UNKNOWN_ROUTE,
    API_WRONG_METHOD,
    API_UNSUPPORTED_ENCODING,
    API_RATE_LIMITED,
    API_BUSY,
    API_ERROR_COUNT,
};

typedef struct {
    const char *code;
    unsigned status;
    const char *meaning;
} ErrorSpec;

extern const ErrorSpec ERRORS[API_ERROR_COUNT];

const ErrorSpec *error_spec(const GError *error);

#define api_fail(error, status, ...) cf_fail(error, (CfStatus)(status), __VA_ARGS__)

/* Puts "; ADVICE" after the message. */
void append_advice(GError *error, const char *advice);

/* Puts "FIELD: " before the message that `error` holds, and gives false. */
#define blame(error, field) (g_prefix_error(error, "%s: ", field), false)
