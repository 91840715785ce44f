#include "server/api/base64.h"

#include <sodium.h>

/* GLib is many times quicker than libsodium, but passes over what is not base64. The result is
 * then shorter than the text promises. */
static bool decode_canonical(Span text, uint8_t *out, size_t *size) {
    if (text.size == 0 || text.size % 4)
        return false;
    size_t padding = (text.data[text.size - 1] == '=') + (text.data[text.size - 2] == '=');
    *size = g_base64_decode_step(text.data, text.size, out, &(int){0}, &(unsigned){0});
    return *size == text.size / 4 * 3 - padding && !memchr(text.data, '=', text.size - padding);
}

static bool decode_loose(Span text, uint8_t *out, size_t *size) {
    while (text.size && text.data[text.size - 1] == '=')
        text.size--;
    bool for_urls = memchr(text.data, '-', text.size) || memchr(text.data, '_', text.size);
    return sodium_base642bin(out, *size, text.data, text.size, " \t\r\n", size, NULL,
                             for_urls ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                                      : sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
}

GBytes *base64_decode(Span text, GError **error) {
    text = span_trim(text);
    if (span_starts(text, "data:"))
        span_cut(&text, ',');
    size_t room = text.size / 4 * 3 + 3, size = 0;
    g_autofree uint8_t *bytes = g_try_malloc(room);
    if (!bytes)
        return cf_fail_null(error, CF_ERROR_NO_MEMORY, "out of memory for %zu bytes", room);
    if (!decode_canonical(text, bytes, &size)) {
        size = room;
        if (!decode_loose(text, bytes, &size))
            return cf_fail_null(error, CF_ERROR_INVALID,
                                "not base64; send the content itself, never a path or URL");
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}
