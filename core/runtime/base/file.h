/* Whole files. */
#pragma once

#include "core/runtime/base/error.h"

/* The whole of a regular file of at most `limit` bytes. Errors name the path. The caller
 * releases the bytes. */
GBytes *cf_file_read(const char *path, size_t limit, GError **error);

/* Replaces `path` atomically and durably with a file that only its owner can read. */
bool cf_file_write(const char *path, const void *data, size_t size, GError **error);
