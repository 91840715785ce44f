/* The HTTP server: network threads move bytes, and workers do everything else. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/http/exchange.h"

typedef struct {
    char *listen;
    char *tls_certificate, *tls_key; /* paths of PEM files, or NULL */
    bool allow_plain_http;
    size_t network_threads;
    size_t workers, queue; /* of each lane */
    size_t connections, connections_per_address;
    size_t memory_in_flight; /* all bodies of requests and replies together */
    size_t upload_seconds;   /* for a new connection's headers, and for each 64 KiB of a body */
    size_t idle_seconds, drain_seconds;
} HttpSettings;

typedef struct HttpServer HttpServer;

/* Binds the address and reads the TLS files. `settings` must outlive the server. */
HttpServer *http_server_open(const HttpSettings *settings, GError **error);
bool http_server_start(HttpServer *server, const HttpApplication *application, GError **error);

/* Such as "http://127.0.0.1:8080". */
const char *http_server_url(const HttpServer *server);

/* Drops the connections that are too slow, or whose owner is barred; call it a few times a second.
 */
void http_server_tick(HttpServer *server);

typedef struct {
    size_t connections, requests, body_bytes;
} HttpLoad;

HttpLoad http_server_load(const HttpServer *server);

/* Refuses new requests, gives those under way `drain_seconds` to end, and stops. */
void http_server_drain(HttpServer *server);

void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)
