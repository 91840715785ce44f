/* libmicrohttpd's callbacks, and the state that they share with the server. */
#pragma once

#include "server/http/deadlines.h"
#include "server/http/memory.h"
#include "server/http/settings.h"
#include "server/http/workers.h"

#include <microhttpd.h>
#include <stdatomic.h>

typedef struct {
    const HttpSettings *settings;
    HttpApplication application;
    Workers *lanes[HTTP_LANES];
    Deadlines deadlines;
    Memory *memory;
    atomic_size_t connections, requests;
    atomic_bool draining, drained; /* the second once `drain_seconds` are over */
    pthread_mutex_t idle_lock;     /* not GLib's, which ThreadSanitizer cannot see */
    GPtrArray *idle_streams;       /* suspended connections whose streams wait for the next tick */
} ServerState;

/* Resumes those. Once `draining` is set, no more are added. */
void transfer_wake_streams(ServerState *shared);

/* The first argument of each is the ServerState. */
void transfer_on_connection(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode event);
void *transfer_on_target(void *context, const char *target, struct MHD_Connection *connection);
enum MHD_Result transfer_on_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *upload, size_t *upload_size, void **state);
void transfer_on_end(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode ending);
