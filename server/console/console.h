/* The console's files and the API's description, which are built into the program. */
#pragma once

#include <stddef.h>

/* The Content-Security-Policy header. Pictures are blobs because fetching one needs the key, and
 * data in a report that is being made. */
#define CONSOLE_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "        \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

typedef struct {
    const char *path, *media_type;
    const char *bytes;
    size_t size;
} ConsoleFile;

/* Ends with a NULL path. */
extern const ConsoleFile console_files[];

/* The file at "/", "/console/NAME" or "/openapi.json"; otherwise NULL. */
const ConsoleFile *console_find(const char *path);
