/* An HTTP client for tests. Each thread needs its own. */
#pragma once

#include "core/runtime/base/json.h"
#include "server/text/span.h"

#include <curl/curl.h>

typedef struct {
    long status; /* 0 if no whole reply came */
    GString *body;
    cJSON *json; /* NULL unless the reply is JSON */
} Reply;

/* The members after `curl` may be changed between requests. */
typedef struct {
    Reply reply; /* the last one */
    CURL *curl;
    char *url;
    const char *key;    /* NULL sends none */
    const char *header; /* one more, such as "Content-Type: application/json", or NULL */
} Client;

Client *client_new(const char *url, const char *key);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

#define NO_BODY ((Span){0})

static inline Span body_of(GBytes *bytes) {
    return (Span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

enum { ANY_STATUS = -1 };

/* Sends a request such as "POST /enroll?subject=%s", and fails the test unless it is answered with
 * `status`. As with plain curl, a body is labelled as a form. The reply lasts until the next. */
const Reply *ask(Client *client, long status, Span body, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

typedef struct {
    const char *name;
    Span value;
} Part;

/* POSTs a multipart form; `parts` ends with a NULL name. */
const Reply *ask_with_parts(Client *client, long status, const Part *parts, const char *target);

/* A header of the last reply, or NULL. */
const char *reply_header(const Client *client, const char *name);

/* The value at a path such as "candidates.0.subject", or NULL. */
const cJSON *reply_item(const Reply *reply, const char *path);

/* These fail the test if the value is absent or of another type. A null's text is "(null)". */
const char *reply_text(const Reply *reply, const char *path);
double reply_number(const Reply *reply, const char *path);
bool reply_flag(const Reply *reply, const char *path);
int reply_count(const Reply *reply, const char *path);

void assert_text(const Reply *reply, const char *path, const char *text);
void assert_error(const Reply *reply, const char *code, const char *words);
