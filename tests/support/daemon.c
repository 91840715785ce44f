#include "tests/support/daemon.h"

#include "core/runtime/base/file.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 3000, MOST_POLLS = 20000 };

static void die_with_parent(G_GNUC_UNUSED void *unused) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static const char *database_of(const DaemonOptions *options) {
    return options->db ? options->db : test_scratch_path("gallery.db");
}

static char **command_line(const DaemonOptions *options) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, test_build_path("crossfaced"), "--listen=127.0.0.1:0", "--db",
                            database_of(options), NULL);
    if (options->model)
        g_strv_builder_add_many(words, "--model", options->model, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(options->arguments) && options->arguments[i]; i++)
        g_strv_builder_add(words, options->arguments[i]);
    return g_strv_builder_end(words);
}

static char **environment(const DaemonOptions *options) {
    char **variables =
        g_environ_setenv(g_get_environ(), "CROSSFACE_ADMIN_KEY", TEST_ADMIN_KEY, true);
    /* Sanitizers cannot see into the allocator that GLib had before 2.76. */
    variables = g_environ_setenv(variables, "G_SLICE", "always-malloc", true);
    g_auto(GStrv) pair = options->variable ? g_strsplit(options->variable, "=", 2) : NULL;
    return pair ? g_environ_setenv(variables, pair[0], pair[1], true) : variables;
}

static Daemon *spawn(const DaemonOptions *options) {
    static int started;
    g_autofree char *log_name = g_strdup_printf("daemon-%d.log", ++started);
    g_auto(GStrv) words = command_line(options);
    g_auto(GStrv) variables = environment(options);
    g_autoptr(GError) error = NULL;
    Daemon *daemon = g_new0(Daemon, 1);
    daemon->db = database_of(options);
    daemon->log_path = test_scratch_path(log_name);
    int log = open(daemon->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    assert_ok(g_spawn_async_with_fds(test_scratch_path("."), words, variables,
                                     G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL, &daemon->pid,
                                     -1, log, log, &error));
    close(log);
    return daemon;
}

char *daemon_log(const Daemon *daemon) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) log = cf_file_read(daemon->log_path, SIZE_MAX, &error);
    assert_ok(log);
    return g_bytes_get_size(log) ? span_copy(body_of(log)) : g_strdup("");
}

/* The end of the log, which is what check has room for. */
static const char *tail(const char *log) {
    return log + MAX((ssize_t)strlen(log) - 3000, 0);
}

void daemon_await_log(const Daemon *daemon, const char *words) {
    for (int polls = 0;; g_usleep(POLL_MICROSECONDS)) {
        siginfo_t ending = {0};
        waitid(P_PID, daemon->pid, &ending, WEXITED | WNOHANG | WNOWAIT);
        g_autofree char *log = daemon_log(daemon);
        if (strstr(log, words))
            return;
        ck_assert_msg(!ending.si_pid && ++polls < MOST_POLLS, "the daemon never said \"%s\": %s",
                      words, tail(log));
    }
}

Daemon *daemon_start(DaemonOptions options) {
    static const char READY[] = "listening on ";
    Daemon *daemon = spawn(&options);
    daemon_await_log(daemon, READY);
    g_autofree char *log = daemon_log(daemon);
    char *url = strstr(log, READY) + strlen(READY);
    url[strcspn(url, "\n")] = '\0';
    daemon->client = client_new(url, TEST_ADMIN_KEY);
    return daemon;
}

static void expect_exit(Daemon *daemon, int wanted) {
    int status = 0;
    waitpid(daemon->pid, &status, 0);
    daemon->pid = 0;
    g_autofree char *log = daemon_log(daemon);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == wanted,
                  "the daemon ended with wait status %#x: %s", status, tail(log));
}

char *daemon_run(DaemonOptions options, int status) {
    g_autoptr(Daemon) daemon = spawn(&options);
    expect_exit(daemon, status);
    return daemon_log(daemon);
}

void daemon_stop(Daemon *daemon) {
    ck_assert_int_gt(daemon->pid, 0);
    kill(daemon->pid, SIGTERM);
    expect_exit(daemon, 0);
}

void daemon_kill(Daemon *daemon) {
    ck_assert_int_gt(daemon->pid, 0);
    kill(daemon->pid, SIGKILL);
    waitpid(daemon->pid, NULL, 0);
    daemon->pid = 0;
}

void daemon_free(Daemon *daemon) {
    if (daemon->pid)
        daemon_stop(daemon);
    g_clear_pointer(&daemon->client, client_free);
    g_free(daemon);
}
