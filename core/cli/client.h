/* Requests to a daemon. Each thread has its own connection to the one server, and once that is open
 * they write only its atomic `answered_at`. The caller releases connections and replies. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/base/json.h"

#include <curl/curl.h>
#include <stdatomic.h>

typedef struct {
    char *url; /* without a final slash */
    const char *ca_file;
    struct curl_slist *headers;
    /* Seconds to keep trying while no request of any thread gets through. */
    int patience;
    atomic_llong answered_at; /* 0 until the daemon has been reached */
} Server;

/* Refuses plain HTTP beyond this machine unless `allow_plain`. */
bool server_open(Server *server, const char *url, const char *key, bool allow_plain,
                 GError **error);
void server_clear(Server *server);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)

CURL *server_connection(const Server *server);

/* A GET, or a POST of `form`. It tries again after 429, 502 to 504 and lost connections, so a
 * request must be harmless to repeat. Any other JSON reply is a success, whatever its `status`. */
cJSON *server_call(Server *server, CURL *connection, const char *path, curl_mime *form,
                   long *status, GError **error);

/* The message of an error reply. */
const char *reply_message(const cJSON *reply);
