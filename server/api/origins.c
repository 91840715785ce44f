#include "server/api/origins.h"

#include "server/text/span.h"

/* An address that was copied from a browser ends with a slash. */
static Span next_origin(Span *list) {
    Span origin = span_trim(span_cut(list, ','));
    origin.size -= origin.size && origin.data[origin.size - 1] == '/';
    return origin;
}

bool origins_check(const char *allowed, GError **error) {
    for (Span list = span_of(allowed ? allowed : ""); list.size;) {
        g_autofree char *origin = span_copy(next_origin(&list));
        if (!g_regex_match_simple("^(\\*|[a-z][a-z0-9+.-]*://[^/?#* ]+)$", origin, G_REGEX_CASELESS,
                                  0))
            return cf_fail(error, CF_ERROR_INVALID,
                           "allowed_origins: each must be * or an origin with no path, such as "
                           "https://example.org:8443");
    }
    return true;
}

/* The value of Access-Control-Allow-Origin, or NULL. */
static const char *grant(const char *allowed, const char *origin) {
    for (Span list = span_of(allowed); origin && list.size;) {
        Span one = next_origin(&list);
        if (span_is(one, "*"))
            return "*";
        if (span_is_any_case(one, origin))
            return origin;
    }
    return NULL;
}

bool origins_answer(const char *allowed, HttpExchange *exchange) {
    if (!allowed)
        return false;
    HttpReply *reply = &exchange->reply;
    http_reply_add_header(reply, "Vary", "Origin");
    const char *granted = grant(allowed, exchange->request.origin);
    if (!granted)
        return false;
    http_reply_add_header(reply, "Access-Control-Allow-Origin", granted);
    if (!g_str_equal(exchange->request.method, "OPTIONS")) {
        http_reply_add_header(reply, "Access-Control-Expose-Headers",
                              "Retry-After, X-Eyes, X-Request-Id");
        return false;
    }
    http_reply_add_header(reply, "Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE");
    http_reply_add_header(reply, "Access-Control-Allow-Headers",
                          "Authorization, Content-Type, Last-Event-ID, X-Api-Key");
    http_reply_add_header(reply, "Access-Control-Max-Age", "600");
    http_reply_set(reply, 204, NULL, NULL);
    return true;
}
