/* Base64 as clients send it. GLib does the decoding, but passes over what is not base64. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/text/span.h"

#include <stdint.h>

/* Decodes base64 of either alphabet, wrapped or not, padded or not, bare or as a data: URI. The
 * caller unrefs the bytes. */
GBytes *base64_decode(Span text, GError **error);

/* Whether a file was sent as base64 or a data: URI, and not as its own bytes. */
bool base64_is_likely(Span text);
