/* The crossface-loader processes of this program. One starts when all the others are busy, and
 * ends when it is idle. Any thread may take one, and has it alone until it gives it back. */
#pragma once

#include "core/runtime/base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t process;
    int socket, uses;
    int64_t idle_since;
} CfLoader;

CfLoader *cf_loader_take(GError **error);
/* For a loader that has sent its whole reply. */
void cf_loader_give_back(CfLoader *loader);
/* For any other. Ends and frees it, and returns its status as waitpid() gives it. */
int cf_loader_end(CfLoader *loader);

/* Ends those that have long been idle, and collects those that have died. A program that runs on
 * calls it every few seconds. */
void cf_loader_tidy(void);

/* Fails if the program is missing, or if the last loader to end or answer could not serve. */
bool cf_loader_check(GError **error);
