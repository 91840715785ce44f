/* A real crossfaced on a free loopback port. It dies with the test that started it. */
#pragma once

#include "tests/support/client.h"

#define TEST_ADMIN_KEY "test-0123456789abcdef0123456789abcdef"

typedef struct {
    const char *db;           /* NULL: gallery.db in the test's scratch folder */
    const char *model;        /* NULL gives no --model */
    const char *arguments[8]; /* more, such as "--set=queue=0" */
    const char *variable;     /* one more NAME=VALUE for its environment, or NULL */
} DaemonOptions;

typedef struct {
    GPid pid; /* 0 once it has ended */
    const char *db, *log_path;
    Client *client; /* with TEST_ADMIN_KEY, and the daemon's `url` */
} Daemon;

/* Returns once it is listening. */
Daemon *daemon_start(DaemonOptions options);

/* Runs one that is to end by itself with `status`, and gives all that it printed. */
char *daemon_run(DaemonOptions options, int status);

char *daemon_log(const Daemon *daemon);
void daemon_await_log(const Daemon *daemon, const char *words);

/* Sends SIGTERM, and fails the test unless it exits with 0: so a sanitizer's report fails it too.
 */
void daemon_stop(Daemon *daemon);
void daemon_kill(Daemon *daemon);

/* Stops it first, if it is running. */
void daemon_free(Daemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Daemon, daemon_free)
