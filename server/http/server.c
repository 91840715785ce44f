#include "server/http/server.h"

#include "core/runtime/base/file.h"
#include "server/http/listener.h"
#include "server/http/transfer.h"

#include <unistd.h>

enum { CONNECTION_MEMORY = 64 << 10, PEM_LIMIT = 1 << 20, DRAIN_POLL_MICROSECONDS = 5000 };

static const char TLS_PRIORITIES[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

struct HttpServer {
    ServerState shared;
    int listener;
    char *url, *certificate, *key;
    struct MHD_Daemon *daemon;
};

static char *read_pem(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = cf_file_read(path, PEM_LIMIT, error);
    return bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

static bool read_tls_files(HttpServer *server, const HttpSettings *settings, GError **error) {
    if (!settings->tls_certificate != !settings->tls_key)
        return cf_fail(error, CF_ERROR_INVALID, "TLS needs both tls_certificate and tls_key");
    return !settings->tls_key ||
           ((server->certificate = read_pem(settings->tls_certificate, error)) &&
            (server->key = read_pem(settings->tls_key, error)));
}

HttpServer *http_server_open(const HttpSettings *settings, GError **error) {
    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    server->listener = -1;
    server->shared.settings = settings;
    server->shared.memory = memory_new(settings->memory_in_flight);
    server->shared.idle_streams = g_ptr_array_new();
    pthread_mutex_init(&server->shared.idle_lock, NULL);
    pthread_mutex_init(&server->shared.deadlines.lock, NULL);
    if (!read_tls_files(server, settings, error))
        return NULL;
    bool loopback_only = !server->key && !settings->allow_plain_http;
    server->listener = listener_open(settings->listen, loopback_only, error);
    if (server->listener < 0)
        return NULL;
    g_autofree char *address = listener_address(server->listener);
    server->url = g_strconcat(server->key ? "https://" : "http://", address, NULL);
    return g_steal_pointer(&server);
}

static struct MHD_Daemon *start_daemon(HttpServer *server) {
    ServerState *shared = &server->shared;
    const HttpSettings *settings = shared->settings;
    struct MHD_OptionItem none[] = {{MHD_OPTION_END, 0, NULL}};
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener, NULL},
        {MHD_OPTION_THREAD_POOL_SIZE, settings->network_threads, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, settings->connections, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, settings->connections_per_address, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, settings->idle_seconds, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)transfer_on_connection, shared},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)transfer_on_target, shared},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)transfer_on_end, shared},
        {MHD_OPTION_END, 0, NULL},
    };
    /* The library's own log stays off: it quotes URLs, which hold names. */
    unsigned flags =
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (server->key ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, transfer_on_request, shared, MHD_OPTION_ARRAY,
                            options, MHD_OPTION_ARRAY, server->key ? tls : none, MHD_OPTION_END);
}

bool http_server_start(HttpServer *server, const HttpApplication *application, GError **error) {
    const HttpSettings *settings = server->shared.settings;
    server->shared.application = *application;
    for (int lane = 0; lane < HTTP_LANES; lane++)
        server->shared.lanes[lane] = workers_start(settings->workers, settings->queue);
    server->daemon = start_daemon(server);
    server->listener = -1; /* the library closes it */
    if (server->daemon)
        return true;

    if (server->key)
        return cf_fail(error, CF_ERROR_INVALID,
                       "cannot start TLS: %s and %s must be a PEM certificate and its "
                       "unencrypted private key",
                       settings->tls_certificate, settings->tls_key);
    return cf_fail(error, CF_ERROR_IO, "cannot start the HTTP server on %s", settings->listen);
}

const char *http_server_url(const HttpServer *server) {
    return server->url;
}

void http_server_tick(HttpServer *server) {
    deadlines_enforce(&server->shared.deadlines, &server->shared.application);
    transfer_wake_streams(&server->shared);
}

HttpLoad http_server_load(const HttpServer *server) {
    const ServerState *shared = &server->shared;
    return (HttpLoad){shared->connections, shared->requests, memory_used(shared->memory)};
}

bool http_server_is_drained(const HttpServer *server) {
    return server->shared.drained;
}

void http_server_drain(HttpServer *server) {
    ServerState *shared = &server->shared;
    /* New clients are told so with a 503. MHD_quiesce_daemon() races with its own threads. */
    shared->draining = true;
    gint64 end = g_get_monotonic_time() + shared->settings->drain_seconds * G_USEC_PER_SEC;
    while (shared->requests && g_get_monotonic_time() < end) {
        http_server_tick(server);
        g_usleep(DRAIN_POLL_MICROSECONDS);
    }
    shared->drained = true;
    /* The library must not stop with a connection suspended, and each job resumes its own. */
    transfer_wake_streams(shared);
    for (int lane = 0; lane < HTTP_LANES; lane++)
        workers_stop(shared->lanes[lane]);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
}

void http_server_free(HttpServer *server) {
    if (server->daemon)
        http_server_drain(server);
    for (int lane = 0; lane < HTTP_LANES; lane++)
        g_clear_pointer(&server->shared.lanes[lane], workers_free);
    if (server->listener >= 0)
        close(server->listener);
    pthread_mutex_destroy(&server->shared.deadlines.lock);
    pthread_mutex_destroy(&server->shared.idle_lock);
    g_ptr_array_unref(server->shared.idle_streams);
    memory_free(server->shared.memory);
    g_free(server->url);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server);
}
