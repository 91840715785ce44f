/* crossface-loader reads pictures with libvips for the daemon and the trainer, one at a time.
 *
 * No header tells what a PDF, or the video stream in a HEIC, will cost to decode. A process of its
 * own can be held to limits on memory and time, can crash without taking the gallery along, and can
 * be kept from the gallery's files if a picture takes it over. */
#include "core/runtime/image/loader/confine.h"
#include "core/runtime/image/loader/load.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { THREAD_STACK = 2 << 20 };

static const CfDeadline NEVER = {0}; /* the program that asks keeps the time */
static int statm;                    /* /proc/self/statm, which could not be opened later */

/* In bytes, as RLIMIT_DATA counts it. */
static size_t data_in_use(void) {
    char text[256] = "";
    if (pread(statm, text, sizeof text - 1, 0) < 0)
        return 0;
    g_auto(GStrv) pages = g_strsplit(text, " ", -1);
    return g_strv_length(pages) > 5 ? strtoull(pages[5], NULL, 10) * getpagesize() : 0;
}

/* Past its processor time, SIGPROF ends the process. */
static void set_limits(const CfLoaderRequest *request) {
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    data.rlim_cur = MIN(data_in_use() + request->memory, data.rlim_max);
    setrlimit(RLIMIT_DATA, &data);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = (time_t)request->seconds}, NULL);
    alarm(0);
}

/* A file in memory, which libvips and libtiff can both open; -1 on failure. */
static int receive_file(size_t size) {
    int file = memfd_create("picture", 0);
    char block[1 << 16];
    for (size_t done = 0, count; done < size; done += count) {
        count = MIN(sizeof block, size - done);
        if (!cf_loader_receive(STDIN_FILENO, block, count, NEVER) ||
            pwrite(file, block, count, (off_t)done) != (ssize_t)count)
            return -1;
    }
    return file;
}

static bool answer(const CfLoaderRequest *request, int file) {
    CfLoaderReply reply = {0};
    g_autoptr(GError) error = NULL;
    g_autofree void *pixels = NULL;
    if (!cf_load(file, request->format, &reply, request->wants_pixels ? &pixels : NULL, &error)) {
        reply = (CfLoaderReply){.failed = true, .status = error->code};
        g_strlcpy(reply.cause, error->message, sizeof reply.cause);
    }
    size_t size = (size_t)reply.width * reply.height * reply.channels * reply.bits / 8;
    return cf_loader_send(STDIN_FILENO, &reply, sizeof reply, NEVER) &&
           cf_loader_send(STDIN_FILENO, pixels, pixels ? size : 0, NEVER);
}

static bool serve_one(void) {
    CfLoaderRequest request;
    alarm(CF_LOADER_IDLE_SECONDS);
    if (!cf_loader_receive(STDIN_FILENO, &request, sizeof request, NEVER))
        return false;
    set_limits(&request);
    int file = receive_file(request.size);
    if (file < 0)
        return false;
    bool answered = answer(&request, file);
    close(file);
    malloc_trim(0);
    return answered;
}

int main(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    pthread_attr_t threads; /* the codecs' stacks count against the memory limit */
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, THREAD_STACK);
    pthread_setattr_default_np(&threads);
    statm = open("/proc/self/statm", O_RDONLY);
    if (!cf_load_start())
        return CF_LOADER_NO_LIBVIPS;
    if (!cf_loader_confine())
        return CF_LOADER_NOT_CONFINED;
    while (serve_one()) {
    }
    /* The libraries' and sanitizers' exit handlers need calls that it has given up. */
    _exit(EXIT_SUCCESS);
}
