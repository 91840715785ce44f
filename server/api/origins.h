/* Cross-origin requests (CORS), from the pages that the setting `allowed_origins` names. Keys are
 * never cookies, so no page gains more than the key that it already has. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/http/exchange.h"

/* `allowed` is origins between commas, or "*", or NULL for none. */
bool origins_check(const char *allowed, GError **error);

/* Adds the headers for the request's origin. True if it was a preflight, which now has its reply.
 */
bool origins_answer(const char *allowed, HttpExchange *exchange);
