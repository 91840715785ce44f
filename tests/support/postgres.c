#include "tests/support/postgres.h"

#include "tests/support/test.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_INSTALLED = 77 };

static char folder[256], server[256];
static pid_t owner, keeper;
static int lifeline; /* the server stops when this is closed, however the program ends */

static const char *script(void) {
    return test_source_path("tests/support/postgres.sh");
}

static int wait_for_keeper(void) {
    int status = 0;
    close(lifeline);
    waitpid(keeper, &status, 0);
    return WEXITSTATUS(status);
}

static void stop_server(void) {
    if (getpid() == owner)
        wait_for_keeper();
}

static bool serve(void) {
    const char *command[] = {"bash", script(), "serve", NULL};
    int output = -1;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char **)command, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CLOEXEC_PIPES,
                                  NULL, NULL, &keeper, &lifeline, &output, NULL, &error))
        g_error("%s", error->message);
    FILE *announcement = fdopen(output, "r");
    bool started = fscanf(announcement, "%255s %255s", folder, server) == 2;
    fclose(announcement);
    if (!started && wait_for_keeper() == NOT_INSTALLED)
        return false;
    if (!started)
        g_error("PostgreSQL did not start");
    owner = getpid();
    atexit(stop_server);
    return true;
}

void test_postgres_serve(void) {
    if (!serve())
        test_skip("needs the PostgreSQL server");
}

int test_databases(void) {
    return serve() ? TEST_DATABASES : TEST_POSTGRES;
}

static const char *lasting(char *text) {
    g_autofree char *temporary = text;
    return g_intern_string(temporary);
}

const char *test_postgres_database(void) {
    static int count;
    const char *name = lasting(g_strdup_printf("test_%d_%d", getpid(), count++));
    PGconn *connection = PQconnectdb(lasting(g_strconcat(server, "postgres", NULL)));
    PGresult *result = PQexec(connection, lasting(g_strconcat("CREATE DATABASE ", name, NULL)));
    ck_assert_msg(PQresultStatus(result) == PGRES_COMMAND_OK, "%s", PQerrorMessage(connection));
    PQclear(result);
    PQfinish(connection);
    return lasting(g_strconcat(server, name, NULL));
}

static void control(const char *verb) {
    const char *command[] = {"bash", script(), verb, folder, NULL};
    g_autoptr(GError) error = NULL;
    int status = 0;
    assert_ok(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                           NULL, &status, &error) &&
              g_spawn_check_wait_status(status, &error));
}

void test_postgres_crash(void) {
    control("crash");
}

void test_postgres_restart(void) {
    control("start");
}

const char *test_database(int kind) {
    static int count;
    if (kind == TEST_POSTGRES)
        return test_postgres_database();
    const char *own = test_scratch_path(lasting(g_strdup_printf("database-%d", count++)));
    g_mkdir_with_parents(own, 0700);
    return lasting(g_build_filename(own, "gallery.db", NULL));
}
