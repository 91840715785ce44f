/* crossface-loader reads pictures with libvips for the daemon and the trainer, one at a time.
 *
 * No header tells what a PDF, or the video stream in a HEIC, will cost to decode. A process of its
 * own can be held to limits on memory and time, and can crash without taking the gallery along. */
#include "core/runtime/image/loader/load.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { THREAD_STACK = 2 << 20, WALL_TIME_FACTOR = 20 };

/* In bytes, as RLIMIT_DATA counts it. */
static size_t data_in_use(void) {
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/statm", &text, NULL, NULL);
    g_auto(GStrv) pages = g_strsplit(text ? text : "", " ", -1);
    return g_strv_length(pages) > 5 ? strtoull(pages[5], NULL, 10) * getpagesize() : 0;
}

/* Past a time limit, SIGPROF or SIGALRM ends the process. */
static void set_limits(const CfLoaderRequest *request) {
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    data.rlim_cur = MIN(data_in_use() + request->memory, data.rlim_max);
    setrlimit(RLIMIT_DATA, &data);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = (time_t)request->seconds}, NULL);
    alarm(WALL_TIME_FACTOR * request->seconds);
}

/* A file in memory, which libvips and libtiff can both open; -1 on failure. */
static int receive_file(size_t size) {
    int file = memfd_create("picture", 0);
    char block[1 << 16];
    for (size_t done = 0, count; done < size; done += count) {
        count = MIN(sizeof block, size - done);
        if (!cf_loader_receive(STDIN_FILENO, block, count) ||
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
    return cf_loader_send(STDIN_FILENO, &reply, sizeof reply) &&
           cf_loader_send(STDIN_FILENO, pixels, pixels ? size : 0);
}

static bool serve_one(void) {
    CfLoaderRequest request;
    alarm(CF_LOADER_IDLE_SECONDS);
    if (!cf_loader_receive(STDIN_FILENO, &request, sizeof request))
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
    if (!cf_load_start())
        return EXIT_FAILURE;
    while (serve_one()) {
    }
    return EXIT_SUCCESS;
}
