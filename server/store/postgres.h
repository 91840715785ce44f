/* What only PostgreSQL has. */
#pragma once

#include "server/store/db.h"

#include <libpq-fe.h>

/* Connects and sets the session up. No message holds any part of a password. The caller ends it
 * with PQfinish(). */
PGconn *postgres_connect(const char *url, GError **error);

/* Reports what went wrong with `result`, or with the connection if that is NULL. */
GError *postgres_error(const PGconn *connection, const PGresult *result);

/* How long the server may be silent; 15 s unless it is set, before any connection is made. */
void postgres_set_timeout(double seconds);
int64_t postgres_timeout(void); /* microseconds */

typedef enum {
    POSTGRES_SENT,   /* all that was queued has left */
    POSTGRES_RESULT, /* and PQgetResult() will not block */
} PostgresEvent;

/* Waits for the event. A server that neither sends nor takes a byte within the timeout, as when its
 * disk or a proxy hangs, is CF_ERROR_UNAVAILABLE unless the caller is `patient`. */
bool postgres_await(PGconn *connection, PostgresEvent event, bool patient, GError **error);

/* Inside a write: wakes every listener when it commits. */
void postgres_notify(Db *db);

/* Inside a write: marks it as a restore or a migration, which has no deadline, and which other
 * writers wait for however long it takes. */
void postgres_begin_long_write(Db *db);
bool postgres_has_long_write(const char *url);

/* A daemon that loads a new model's index says so inside that read, because it still searches the
 * old vectors. The second, inside a write, asks whether any does. */
void postgres_begin_loading(Db *db);
bool postgres_is_anyone_loading(Db *db);

/* Returns when a daemon has notified, when `stop` can be read, or after `milliseconds`. It keeps
 * its own connection in `*listener`, which starts as NULL and ends with PQfinish(). */
void postgres_listen(const char *url, PGconn **listener, int stop, int milliseconds);
