#include "server/gallery/background.h"

#include <poll.h>
#include <sys/eventfd.h>

enum { RETRY_MILLISECONDS = 2000 };

void background_log(LogFunction log, bool warning, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (log)
        log(warning, message);
}

bool background_start(Background *background, const char *name, void *(*body)(void *context),
                      void *context, GError **error) {
    int cause = pthread_create(&background->thread, NULL, body, context);
    if (cause)
        return cf_fail(error, CF_ERROR_IO, "cannot start a thread: %s", g_strerror(cause));
    pthread_setname_np(background->thread, name);
    background->started = true;
    return true;
}

void background_join(Background *background) {
    if (background->started)
        pthread_join(background->thread, NULL);
    g_clear_pointer(&background->problem, g_free);
}

bool background_pause(const Background *background, int milliseconds) {
    return poll(&(struct pollfd){.fd = background->stop, .events = POLLIN}, 1, milliseconds) <= 0;
}

bool background_await(const Background *background, int event) {
    if (background->problem && !background_pause(background, RETRY_MILLISECONDS))
        return false;
    struct pollfd events[] = {{.fd = background->stop, .events = POLLIN},
                              {.fd = event, .events = POLLIN}};
    while (!events[0].revents && eventfd_read(event, &(eventfd_t){0}) != 0)
        poll(events, G_N_ELEMENTS(events), -1);
    return background_pause(background, 0);
}

void background_report(Background *background, const char *doing, const GError *error) {
    if (g_strcmp0(background->problem, error ? error->message : NULL) == 0)
        return;
    background_log(background->log, error != NULL, "%s: %s", doing,
                   error ? error->message : "working again");
    g_free(background->problem);
    background->problem = error ? g_strdup(error->message) : NULL;
}
