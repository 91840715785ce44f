#include "server/http/exchange.h"

void http_reply_set(HttpReply *reply, unsigned status, const char *type, GBytes *body) {
    g_bytes_unref(reply->body);
    reply->status = status;
    reply->type = type;
    reply->body = body;
    reply->streamed = false;
}

void http_reply_add_header(HttpReply *reply, const char *name, const char *value) {
    for (int i = 0; i < reply->header_count; i++)
        if (g_str_equal(reply->headers[i].name, name))
            return;
    g_assert(reply->header_count < HTTP_MAX_REPLY_HEADERS);
    reply->headers[reply->header_count].name = name;
    reply->headers[reply->header_count++].value = g_strdup(value);
}

void http_reply_clear(HttpReply *reply) {
    g_bytes_unref(reply->body);
    for (int i = 0; i < reply->header_count; i++)
        g_free(reply->headers[i].value);
    *reply = (HttpReply){0};
}
