/* A background thread of the service, which waits without polling and ends when the service closes.
 * Only background_pause() and background_log() may be called from other threads while it runs. */
#pragma once

#include "core/runtime/base/error.h"

#include <pthread.h>

/* It may be NULL. */
typedef void (*LogFunction)(bool warning, const char *message);

void background_log(LogFunction log, bool warning, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Start with only the first two members set. */
typedef struct {
    int stop; /* an eventfd, borrowed, that is written to when the service closes */
    LogFunction log;
    pthread_t thread;
    bool started;
    char *problem; /* the failure that was logged last, or NULL after a success */
} Background;

bool background_start(Background *background, const char *name, void *(*body)(void *context),
                      void *context, GError **error);

/* Once `stop` has been written to: waits for the thread, if it was started. */
void background_join(Background *background);

/* Both wait, and give false once the service is closing. The second waits until the eventfd has
 * been written to, and after a failure a little longer. */
bool background_pause(const Background *background, int milliseconds);
bool background_await(const Background *background, int event);

/* Logs a failure unless it repeats the last, and the first success (NULL) after one. */
void background_report(Background *background, const char *doing, const GError *error);
