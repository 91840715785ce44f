/* libmicrohttpd's timeout counts only idleness, so a client that trickles bytes would keep its
 * connection for ever. Here each connection has a deadline, past which its socket is shut. So
 * is the socket of a connection that holds memory for an owner who has since been barred.
 *
 * Network threads add and remove deadlines, and the main thread enforces them, all under `lock`.
 * The thread that owns a connection sets its atomic members without it. */
#pragma once

#include "server/http/exchange.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    GQueue watched;
} Deadlines;

typedef struct {
    GList link;
    int socket;
    _Atomic gint64 time;  /* monotonic; 0 for none */
    _Atomic gint64 owner; /* 0 unless it holds much memory and waits for the client */
} Deadline;

/* The caller owns the deadline. It must last, and the socket must stay open, until
 * deadlines_forget(). */
void deadlines_watch(Deadlines *deadlines, Deadline *deadline, int socket);
void deadlines_forget(Deadlines *deadlines, Deadline *deadline);
void deadlines_enforce(Deadlines *deadlines, const HttpApplication *application);

void deadline_set(Deadline *deadline, size_t seconds);
void deadline_lift(Deadline *deadline);
