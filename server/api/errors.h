/* The error catalogue. Every failure reaches a client as {"error": {"code", "message"}}. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/text/json_reader.h"
#include "server/text/message.h"

/* Failures that only the API knows. They continue CfStatus, in the same domain. */
enum {
    API_MALFORMED = JSON_MALFORMED,
    API_UNKNOWN_PARAMETER,
    API_MISSING_PARAMETER,
    API_UNAUTHORIZED,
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

const ErrorSpec *error_spec(const GError *error); /* an entry of ERRORS */

#define api_fail(error, status, ...) cf_fail(error, (CfStatus)(status), __VA_ARGS__)
