#include "server/console/console.h"

#include <string.h>

const ConsoleFile *console_find(const char *path) {
    for (const ConsoleFile *file = console_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}
