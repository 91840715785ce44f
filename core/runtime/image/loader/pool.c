#include "core/runtime/image/loader/pool.h"

#include "core/runtime/image/loader/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "crossface-loader"

enum { MOST_USES = 500 }; /* bounds what a codec can leak */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue idle = G_QUEUE_INIT;   /* under `lock`; the latest used first */
static const char *_Atomic obstacle; /* why the last one could not serve, or NULL */

/* Before installation it lies beside the running program. */
static char *program_path(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : PKGLIBEXECDIR "/");
    g_autofree char *beside = g_build_filename(folder, PROGRAM, NULL);
    return g_strdup(access(beside, X_OK) == 0 ? beside : PKGLIBEXECDIR "/" PROGRAM);
}

/* It gets none of our files and, as keys may be there, hardly any of our environment. libvips is
 * told to use one thread, no temporary files and no generated code. Huge pages spare a large
 * picture most of its page faults. Returns an errno. */
static int spawn(char *path, int socket, pid_t *process) {
    const char *libraries = g_getenv("LD_LIBRARY_PATH");
    g_autofree char *library_path =
        libraries ? g_strconcat("LD_LIBRARY_PATH=", libraries, NULL) : NULL;
    char *environment[] = {"VIPS_CONCURRENCY=1",
                           "VIPS_DISC_THRESHOLD=1000g",
                           "VIPS_NOVECTOR=1",
                           "MALLOC_ARENA_MAX=1",
                           "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                           library_path,
                           NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes); /* with an empty signal mask */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    int status =
        posix_spawn(process, path, &files, &attributes, (char *[]){path, NULL}, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return status;
}

static CfLoader *start(GError **error) {
    g_autofree char *path = program_path();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cf_fail_null(error, CF_ERROR_UNAVAILABLE, "cannot start %s: %s", path,
                            g_strerror(errno));
    struct timeval poll = {.tv_usec = CF_DEADLINE_POLL_MICROSECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &poll, sizeof poll);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &poll, sizeof poll);
    CfLoader loader = {.socket = ends[0]};
    int status = spawn(path, ends[1], &loader.process);
    close(ends[1]);
    if (status == 0)
        return g_memdup2(&loader, sizeof loader);
    close(ends[0]);
    return cf_fail_null(error, CF_ERROR_UNAVAILABLE, "cannot start %s: %s", path,
                        g_strerror(status));
}

static bool is_about_to_end(const CfLoader *loader) {
    return g_get_monotonic_time() - loader->idle_since >
           CF_LOADER_IDLE_SECONDS * 2 / 3 * G_USEC_PER_SEC;
}

/* Its end of the socket is closed once it has died. */
static bool is_alive(const CfLoader *loader) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it does not wait */
    return recv(loader->socket, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) < 0 && errno == EAGAIN;
}

void cf_loader_tidy(void) {
    pthread_mutex_lock(&lock);
    for (size_t left = idle.length; left; left--) {
        CfLoader *loader = g_queue_pop_head(&idle);
        if (is_about_to_end(loader) || !is_alive(loader))
            cf_loader_end(loader);
        else
            g_queue_push_tail(&idle, loader);
    }
    pthread_mutex_unlock(&lock);
}

CfLoader *cf_loader_take(GError **error) {
    cf_loader_tidy();
    pthread_mutex_lock(&lock);
    CfLoader *loader = g_queue_pop_head(&idle);
    pthread_mutex_unlock(&lock);
    return loader ? loader : start(error);
}

void cf_loader_give_back(CfLoader *loader) {
    obstacle = NULL;
    if (++loader->uses == MOST_USES) {
        cf_loader_end(loader);
        return;
    }
    loader->idle_since = g_get_monotonic_time();
    pthread_mutex_lock(&lock);
    g_queue_push_head(&idle, loader);
    pthread_mutex_unlock(&lock);
}

static const char *obstacle_of(int status) {
    switch (WIFEXITED(status) ? WEXITSTATUS(status) : 0) {
    case CF_LOADER_NO_LIBVIPS:
    case CF_LOADER_NO_LIBRARY:
        return "it cannot load libvips or another library";
    case CF_LOADER_NOT_CONFINED:
        return "it must be confined, and this system allows it no seccomp filter";
    default:
        return NULL;
    }
}

int cf_loader_end(CfLoader *loader) {
    int status = 0;
    kill(loader->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(loader->process, &status, 0));
    close(loader->socket);
    g_free(loader);
    if (obstacle_of(status))
        obstacle = obstacle_of(status);
    return status;
}

bool cf_loader_check(GError **error) {
    g_autofree char *path = program_path();
    const char *cause = access(path, X_OK) == 0 ? obstacle : "it is missing from " PKGLIBEXECDIR;
    return !cause ||
           cf_fail(error, CF_ERROR_UNAVAILABLE,
                   "only JPEG, PNG, BMP and PNM can be read, since " PROGRAM " cannot run: %s",
                   cause);
}
