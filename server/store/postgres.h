/* What only PostgreSQL has. */
#pragma once

#include "server/store/db.h"

#include <libpq-fe.h>

/* Connects and sets the session up. No message holds any part of a password. */
PGconn *postgres_connect(const char *url, GError **error);

/* Reports what went wrong with `result`, or with the connection if that is NULL. */
GError *postgres_error(const PGconn *connection, const PGresult *result);

/* Inside a write: wakes every listener when it commits. */
void postgres_notify(Db *db);

/* Returns when a daemon has notified, when `stop` can be read, or after `milliseconds`. It keeps
 * its own connection in `*listener`, which starts as NULL and ends with PQfinish(). */
void postgres_listen(const char *url, PGconn **listener, int stop, int milliseconds);
