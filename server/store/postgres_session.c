#include "server/store/postgres.h"

#include <poll.h>

static int timeout_ms = 15000;

void postgres_set_timeout(double seconds) {
    timeout_ms = (int)(seconds * 1000);
}

int64_t postgres_timeout(void) {
    return timeout_ms * G_TIME_SPAN_MILLISECOND;
}

/* Advisory locks; the one before them is the writers', in postgres.c. */
#define LONG_WRITE_LOCK "1131562596"
#define LOADING_LOCK "1131562597"

/* Every statement was written for its index. A plan that was made while a table was small must
 * stay good when it is large, so the other ways of reading are switched off. The server
 * gives a silent daemon up in 10 s, since that may hold the write lock. */
static const char SESSION_SETTINGS[] =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;"
    "SET enable_mergejoin = off; SET jit = off; SET max_parallel_workers_per_gather = 0;"
    "SET plan_cache_mode = force_generic_plan;"
    "SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_user_timeout = 10000;"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";

static CfStatus status_of(const char *state) {
    if (!state)
        return CF_ERROR_UNAVAILABLE;
    if (g_str_equal(state, "53100"))
        return CF_ERROR_DISK_FULL;
    static const char *const PASSING[] = {"08", "25", "40", "53", "55", "57"};
    for (size_t i = 0; i < G_N_ELEMENTS(PASSING); i++)
        if (g_str_has_prefix(state, PASSING[i]))
            return CF_ERROR_UNAVAILABLE;
    return CF_ERROR_IO;
}

/* Only the first line: the details may quote a row. */
GError *postgres_error(const PGconn *connection, const PGresult *result) {
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message)
        message = PQerrorMessage(connection);
    return g_error_new(CF_ERROR, status_of(PQresultErrorField(result, PG_DIAG_SQLSTATE)),
                       "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

/* A password with a bare @ or / would be read as a host or a port, which messages name. libpq's
 * own complaints about a URL quote it. */
static bool check_url(const char *url, GError **error) {
    const char *authority = strstr(url, "://") + strlen("://");
    const char *last_at = strrchr(authority, '@');
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool valid = options && (!last_at || last_at == authority + strcspn(authority, "@/"));
    PQconninfoFree(options);
    return valid || cf_fail(error, CF_ERROR_INVALID,
                            "the database URL is malformed: write "
                            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @, /, & or %% "
                            "inside a part as %%40, %%2F, %%26 or %%25");
}

static void ignore_notice(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *message) {
}

static bool fail_with(const PGconn *connection, const PGresult *result, GError **error) {
    g_propagate_error(error, postgres_error(connection, result));
    return false;
}

bool postgres_await(PGconn *connection, PostgresEvent event, bool patient, GError **error) {
    for (int unsent; (unsent = PQflush(connection)) >= 0;) {
        if (!unsent && (event == POSTGRES_SENT || !PQisBusy(connection)))
            return true;
        struct pollfd socket = {PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN};
        if (socket.fd < 0)
            break;
        if (poll(&socket, 1, patient ? -1 : timeout_ms) == 0)
            return cf_fail(error, CF_ERROR_UNAVAILABLE, "PostgreSQL has been silent for %g s",
                           timeout_ms / 1000.0);
        if (socket.revents & ~POLLOUT && !PQconsumeInput(connection))
            break;
    }
    return fail_with(connection, NULL, error);
}

/* After a failure the connection is good only for closing. */
static bool run(PGconn *connection, const char *sql, GError **error) {
    bool fine = PQsendQuery(connection, sql) || fail_with(connection, NULL, error);
    while (fine && postgres_await(connection, POSTGRES_RESULT, false, error)) {
        PGresult *result = PQgetResult(connection);
        if (!result)
            return true;
        ExecStatusType status = PQresultStatus(result);
        fine = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
               fail_with(connection, result, error);
        PQclear(result);
    }
    return false;
}

static bool set_up(PGconn *connection, GError **error) {
    if (PQstatus(connection) != CONNECTION_OK)
        return fail_with(connection, NULL, error);
    PQsetnonblocking(connection, true);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    const char *encoding = PQparameterStatus(connection, "server_encoding");
    if (g_strcmp0(encoding, "UTF8") != 0 && g_strcmp0(encoding, "SQL_ASCII") != 0)
        return cf_fail(error, CF_ERROR_INVALID,
                       "the PostgreSQL database is in %s, which cannot hold every name: create it "
                       "with ENCODING 'UTF8'",
                       encoding);
    /* A server that only waits for a lock must speak up before it is taken for dead. */
    g_autofree char *settings =
        g_strdup_printf("SET lock_timeout = %d; %s", timeout_ms / 3, SESSION_SETTINGS);
    return run(connection, settings, error);
}

PGconn *postgres_connect(const char *url, GError **error) {
    if (!check_url(url, error))
        return NULL;
    /* The URL overrides what comes before it. A server that falls silent is given up in 10 s. */
    const char *const settings[][2] = {
        {"fallback_application_name", "crossfaced"},
        {"target_session_attrs", "read-write"},
        {"connect_timeout", "5"},
        {"keepalives_idle", "4"},
        {"keepalives_interval", "2"},
        {"tcp_user_timeout", "10000"},
        {"dbname", url},
        {"client_encoding", "UTF8"},
    };
    const char *names[G_N_ELEMENTS(settings) + 1] = {0}, *values[G_N_ELEMENTS(settings) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        names[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    PGconn *connection = PQconnectdbParams(names, values, true);
    if (!set_up(connection, error))
        g_clear_pointer(&connection, PQfinish);
    return connection;
}

void postgres_notify(Db *db) {
    db_run(db, "NOTIFY crossface");
}

void postgres_begin_long_write(Db *db) {
    db_expect_slow(db);
    db_run(db, "SET LOCAL lock_timeout = 0");
    db_run(db, "SELECT pg_advisory_xact_lock(" LONG_WRITE_LOCK ")");
}

bool postgres_has_long_write(const char *url) {
    g_autoptr(Db) db = db_new(url, DB_READER);
    db_begin(db, DB_READ);
    db_query(db, "SELECT NOT pg_try_advisory_xact_lock_shared(" LONG_WRITE_LOCK ")");
    bool held = db_next_integer(db);
    return db_end(db, NULL) && held;
}

/* The timeout frees the old vectors from a daemon that freezes half-way. */
void postgres_begin_loading(Db *db) {
    db_run(db, "SELECT set_config('idle_in_transaction_session_timeout', '5min', true), "
               "pg_advisory_xact_lock_shared(" LOADING_LOCK ")");
}

bool postgres_is_anyone_loading(Db *db) {
    db_query(db, "SELECT NOT pg_try_advisory_xact_lock(" LOADING_LOCK ")");
    return db_next_integer(db);
}

void postgres_listen(const char *url, PGconn **listener, int stop, int milliseconds) {
    if (!*listener && (*listener = postgres_connect(url, NULL)) &&
        !run(*listener, "LISTEN crossface", NULL))
        g_clear_pointer(listener, PQfinish);
    struct pollfd sources[] = {{.fd = stop, .events = POLLIN},
                               {.fd = *listener ? PQsocket(*listener) : -1, .events = POLLIN}};
    if (poll(sources, G_N_ELEMENTS(sources), milliseconds) <= 0 || !sources[1].revents)
        return;
    bool alive = PQconsumeInput(*listener);
    for (PGnotify *notice; (notice = PQnotifies(*listener));)
        PQfreemem(notice);
    if (!alive)
        g_clear_pointer(listener, PQfinish);
}
