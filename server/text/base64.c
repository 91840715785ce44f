#include "server/text/base64.h"

/* GLib passes over what is not base64. The result is then shorter than the text promises. */
static bool decode_canonical(Span text, uint8_t *out, size_t *size) {
    if (text.size % 4)
        return false;
    size_t padding = 0;
    while (padding < MIN(text.size, 2) && text.data[text.size - 1 - padding] == '=')
        padding++;
    *size = g_base64_decode_step(text.data, text.size, out, &(int){0}, &(unsigned){0});
    return *size == text.size / 4 * 3 - padding && !memchr(text.data, '=', text.size - padding);
}

/* Takes out line breaks, changes the alphabet for URLs to the usual one, and pads. */
static Span make_canonical(Span text, char *out) {
    size_t size = 0;
    for (const char *at = text.data; at < text.data + text.size; at++)
        if (!g_ascii_isspace(*at))
            out[size++] = *at == '-' ? '+' : *at == '_' ? '/' : *at;
    while (size % 4)
        out[size++] = '=';
    return (Span){out, size};
}

GBytes *base64_decode(Span text, GError **error) {
    if (span_starts(text, "data:"))
        span_cut(&text, ',');
    size_t size = 0;
    g_autofree uint8_t *bytes = g_try_malloc(text.size / 4 * 3 + 6);
    if (bytes && decode_canonical(text, bytes, &size))
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    g_autofree char *copy = g_try_malloc(text.size + 3);
    if (!bytes || !copy)
        return cf_fail_null(error, CF_ERROR_NO_MEMORY, "out of memory for %zu bytes", text.size);
    if (decode_canonical(make_canonical(text, copy), bytes, &size))
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    return cf_fail_null(error, CF_ERROR_INVALID,
                        "not base64; send the content itself, never a path or URL");
}

/* No picture or model file starts with this many of base64's characters. Names and paths are
 * shorter, or have a dot. */
bool base64_is_likely(Span text) {
    const size_t sniffed = 128;
    if (span_starts(text, "data:"))
        return true;
    size_t count = 0;
    for (size_t i = 0; i < MIN(text.size, sniffed); i++)
        if (g_ascii_isalnum(text.data[i]) || (text.data[i] && strchr("+/-_\r\n", text.data[i])))
            count++;
    bool is_netpbm = count && text.data[0] == 'P' && text.size > 2 && g_ascii_isspace(text.data[2]);
    return count == sniffed && !is_netpbm;
}
