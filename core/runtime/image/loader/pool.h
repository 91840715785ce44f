/* The crossface-loader processes of this program. One starts when all the others are busy, and
 * ends by itself when idle. Any thread may take one, and has it alone until it gives it back. */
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
