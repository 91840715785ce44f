#include "server/api/forms.h"

enum { MAX_BOUNDARY = 200 };

GString *form_unescape(Span text, bool plus_is_space, GError **error) {
    g_autoptr(GString) plain = g_string_sized_new(text.size);
    for (size_t i = 0; i < text.size; i++) {
        const char *at = text.data + i;
        if (*at != '%') {
            g_string_append_c(plain, plus_is_space && *at == '+' ? ' ' : *at);
        } else if (i + 2 < text.size && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            g_string_append_c(plain,
                              g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
            i += 2;
        } else {
            return cf_fail_null(error, (CfStatus)API_MALFORMED,
                                "a percent sign must be written %%25 in a URL or form");
        }
    }
    return g_steal_pointer(&plain);
}

static bool read_pair(Span pair, FormVisitor visit, void *context, GError **error) {
    g_autoptr(GString) name = form_unescape(span_cut(&pair, '='), true, error);
    if (!name)
        return false;
    g_autoptr(GString) value = form_unescape(pair, true, error);
    if (!value) {
        g_prefix_error(error, "%.64s: ", name->str);
        return false;
    }
    return visit((Span){name->str, name->len}, (Span){value->str, value->len}, context, error);
}

bool form_read_pairs(Span text, FormVisitor visit, void *context, GError **error) {
    while (text.size) {
        Span pair = span_cut(&text, '&');
        if (pair.size && !read_pair(pair, visit, context, error))
            return false;
    }
    return true;
}

/* The value of `wanted` in a header such as: form-data; name="image"; filename="a;b.jpg" */
static bool find_attribute(Span header, const char *wanted, Span *value) {
    span_cut(&header, ';');
    while (header.size) {
        Span name = span_trim(span_cut(&header, '='));
        header = span_trim(header);
        bool quoted = span_starts(header, "\"");
        header = span_after(header, quoted);
        *value = quoted ? span_cut(&header, '"') : span_trim(span_cut(&header, ';'));
        if (span_is_any_case(name, wanted))
            return true;
        if (quoted)
            span_cut(&header, ';');
    }
    return false;
}

static bool read_part(Span part, FormVisitor visit, void *context, GError **error) {
    Span name = {0}, line;
    bool named = false;
    span_cut(&part, '\n'); /* the rest of the boundary's line */
    while ((line = span_trim(span_cut(&part, '\n'))).size)
        if (span_is_any_case(span_cut(&line, ':'), "Content-Disposition"))
            named = find_attribute(line, "name", &name);
    if (!named)
        return api_fail(error, API_MALFORMED, "a part of the multipart body has no name");
    return visit(name, part, context, error);
}

bool form_read_parts(const char *content_type, Span body, FormVisitor visit, void *context,
                     GError **error) {
    Span boundary;
    if (!find_attribute(span_of(content_type), "boundary", &boundary) || !boundary.size ||
        boundary.size > MAX_BOUNDARY)
        return api_fail(error, API_MALFORMED,
                        "the multipart Content-Type has no usable boundary; let the client set it");
    g_autofree char *delimiter = g_strdup_printf("\r\n--%.*s", (int)boundary.size, boundary.data);
    size_t length = strlen(delimiter);
    /* The first delimiter needs no line break before it. */
    const char *first = memmem(body.data, body.size, delimiter + 2, length - 2);
    if (!first)
        return api_fail(error, API_MALFORMED, "the multipart body does not hold its boundary");
    body = span_after(body, first - body.data + length - 2);
    while (!span_starts(body, "--")) {
        const char *next = memmem(body.data, body.size, delimiter, length);
        if (!next)
            return api_fail(error, API_MALFORMED,
                            "the multipart body is cut short, or its lines do not end with CRLF");
        if (!read_part(span_between(body.data, next), visit, context, error))
            return false;
        body = span_after(body, next - body.data + length);
    }
    return true;
}
