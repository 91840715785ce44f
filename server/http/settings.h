/* The HTTP server's settings; etc/crossfaced.conf explains each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
