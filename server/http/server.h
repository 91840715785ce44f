/* The HTTP server: network threads move bytes, and workers do everything else.
 *
 * Threads:
 * - libmicrohttpd's network threads run the callbacks of transfer.h;
 * - a pool of workers (workers.h) for each HttpLane runs the application's handlers;
 * - the main thread starts, ticks and drains the server. The two functions that only read it
 *   are for any thread.
 *
 * Locks: the deadlines, the memory account, each pool and the queue of idle streams have one each,
 * and no two of them are held together. The application's is_barred() runs under the first. */
#pragma once

#include "core/runtime/base/error.h"
#include "server/http/exchange.h"
#include "server/http/settings.h"

typedef struct HttpServer HttpServer;

/* Binds the address and reads the TLS files. `settings` must outlive the server. */
HttpServer *http_server_open(const HttpSettings *settings, GError **error);

/* It copies `application`, whose context must last until the server is drained. */
bool http_server_start(HttpServer *server, const HttpApplication *application, GError **error);

/* Such as "http://127.0.0.1:8080". The server owns it. */
const char *http_server_url(const HttpServer *server);

/* Drops the connections that are too slow, or whose owner is barred; call it a few times a second.
 */
void http_server_tick(HttpServer *server);

typedef struct {
    size_t connections, requests, body_bytes;
} HttpLoad;

HttpLoad http_server_load(const HttpServer *server);

/* Whether the requests that are still under way have had their time, and are to be given up. */
bool http_server_is_drained(const HttpServer *server);

/* Refuses new requests, gives those under way `drain_seconds` to end, and stops. */
void http_server_drain(HttpServer *server);

void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)
