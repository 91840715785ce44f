/* Pieces of a request, read where they lie. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Borrowed bytes, with no terminator. */
typedef struct {
    const char *data;
    size_t size;
} Span;

static inline Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

static inline Span span_between(const char *start, const char *end) {
    return (Span){start, end - start};
}

static inline Span span_after(Span span, size_t count) {
    return (Span){span.data + count, span.size - count};
}

static inline bool span_starts(Span span, const char *prefix) {
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

static inline bool span_is(Span span, const char *text) {
    return span.size == strlen(text) && span_starts(span, text);
}

static inline bool span_is_any_case(Span span, const char *text) {
    return span.size == strlen(text) && g_ascii_strncasecmp(span.data, text, span.size) == 0;
}

static inline Span span_trim(Span span) {
    while (span.size && g_ascii_isspace(span.data[0]))
        span = span_after(span, 1);
    while (span.size && g_ascii_isspace(span.data[span.size - 1]))
        span.size--;
    return span;
}

/* Returns what lies before the first `separator`, or all, and leaves in `rest` what follows it. */
static inline Span span_cut(Span *rest, char separator) {
    const char *found = memchr(rest->data, separator, rest->size);
    Span head = found ? span_between(rest->data, found) : *rest;
    *rest = span_after(*rest, head.size + (found != NULL));
    return head;
}

/* The caller frees it. */
static inline char *span_copy(Span span) {
    return g_strndup(span.data, span.size);
}

/* The arguments of "%.*s" that show the start of a span in a message. */
#define SPAN_SHOWN(span) (int)MIN((span).size, 64), (span).data
