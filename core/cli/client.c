#include "core/cli/client.h"

#include <arpa/inet.h>

enum { MAX_REPLY_BYTES = 16 << 20, CONNECT_SECONDS = 15, STALL_SECONDS = 120 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static char *url_part(CURLU *url, CURLUPart which) {
    char *part = NULL;
    curl_url_get(url, which, &part, 0);
    char *copy = g_strdup(part);
    curl_free(part);
    return copy;
}

static bool is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "[::1]");
}

static char *checked_url(const char *text, bool allow_plain, GError **error) {
    g_autoptr(CURLU) url = curl_url();
    CURLUcode code =
        curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME | CURLU_DISALLOW_USER);
    if (code != CURLUE_OK)
        return cf_fail_null(error, CF_ERROR_INVALID, "--url: %s", curl_url_strerror(code));
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME),
                    *host = url_part(url, CURLUPART_HOST);
    bool plain = g_str_equal(scheme, "http");
    if ((!plain && !g_str_equal(scheme, "https")) || strpbrk(text, "?#"))
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "--url is the daemon's address, such as https://HOST:PORT");
    if (plain && !is_loopback(host) && !allow_plain)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "the key and the faces would travel to %s unencrypted; use https, or "
                            "--allow-plain-http",
                            host);
    char *whole = url_part(url, CURLUPART_URL);
    while (g_str_has_suffix(whole, "/"))
        whole[strlen(whole) - 1] = '\0';
    return whole;
}

bool server_open(Server *server, const char *url, const char *key, bool allow_plain,
                 GError **error) {
    for (const char *at = key; *at; at++)
        if (!g_ascii_isgraph(*at))
            return cf_fail(error, CF_ERROR_INVALID, "the key must be one word of ASCII characters");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", key, NULL);
    server->headers = curl_slist_append(NULL, authorization);
    server->url = checked_url(url, allow_plain, error);
    return server->url;
}

void server_clear(Server *server) {
    g_clear_pointer(&server->url, g_free);
    if (server->headers) {
        g_clear_pointer(&server->headers, curl_slist_free_all);
        curl_global_cleanup();
    }
}

static size_t collect(char *data, size_t size, size_t count, void *context) {
    GString *body = context;
    if (body->len + size * count > MAX_REPLY_BYTES)
        return 0;
    g_string_append_len(body, data, (gssize)(size * count));
    return size * count;
}

CURL *server_connection(const Server *server) {
    CURL *connection = curl_easy_init();
    curl_easy_setopt(connection, CURLOPT_HTTPHEADER, server->headers);
    curl_easy_setopt(connection, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(connection, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(connection, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(connection, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(connection, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    if (g_str_has_prefix(server->url, "http:")) /* a proxy would see the key and the faces */
        curl_easy_setopt(connection, CURLOPT_PROXY, "");
    if (server->ca_file)
        curl_easy_setopt(connection, CURLOPT_CAINFO, server->ca_file);
    return connection;
}

const char *reply_message(const cJSON *reply) {
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(reply, "error");
    const char *message = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "message"));
    return message ? message : "no reason was given";
}

/* Failures that may pass are CF_ERROR_UNAVAILABLE. */
static cJSON *attempt(const Server *server, CURL *connection, long *status, GError **error) {
    g_autoptr(GString) body = g_string_new(NULL);
    curl_easy_setopt(connection, CURLOPT_WRITEDATA, body);
    CURLcode code = curl_easy_perform(connection);
    if (code != CURLE_OK)
        return cf_fail_null(error, server->answered_at ? CF_ERROR_UNAVAILABLE : CF_ERROR_IO,
                            "cannot reach %s: %s%s", server->url, curl_easy_strerror(code),
                            code == CURLE_PEER_FAILED_VERIFICATION ? "; see --ca-file" : "");
    curl_easy_getinfo(connection, CURLINFO_RESPONSE_CODE, status);
    g_autoptr(cJSON) reply = cJSON_ParseWithLength(body->str, body->len);
    if (*status == 429 || (*status >= 502 && *status <= 504))
        return cf_fail_null(error, CF_ERROR_UNAVAILABLE, "%s answered %ld: %s", server->url,
                            *status, reply_message(reply));
    if (!cJSON_IsObject(reply))
        return cf_fail_null(error, CF_ERROR_IO, "%s answered %ld, and not as Crossface does",
                            server->url, *status);
    return g_steal_pointer(&reply);
}

/* As long as the daemon asks, and a little more at random so that the threads do not return
 * together. */
static double seconds_to_wait(CURL *connection) {
    curl_off_t asked = 0;
    curl_easy_getinfo(connection, CURLINFO_RETRY_AFTER, &asked);
    return (asked > 0 ? (double)asked : 0.5) + g_random_double() / 4;
}

cJSON *server_call(Server *server, CURL *connection, const char *path, curl_mime *form,
                   long *status, GError **error) {
    g_autofree char *url = g_strconcat(server->url, path, NULL);
    curl_easy_setopt(connection, CURLOPT_URL, url);
    curl_easy_setopt(connection, CURLOPT_MIMEPOST, form);
    if (!form)
        curl_easy_setopt(connection, CURLOPT_HTTPGET, 1L);
    for (long long started = g_get_monotonic_time();;) {
        g_autoptr(GError) cause = NULL;
        cJSON *reply = attempt(server, connection, status, &cause);
        long long now = g_get_monotonic_time(), since = MAX(started, server->answered_at);
        if (reply) {
            server->answered_at = now;
            return reply;
        }
        double wait = seconds_to_wait(connection);
        if (!g_error_matches(cause, CF_ERROR, CF_ERROR_UNAVAILABLE) ||
            (now - since) / 1e6 + wait > server->patience) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_usleep((gulong)(wait * G_USEC_PER_SEC));
    }
}
