#include "core/runtime/base/file.h"

#include <errno.h>
#include <sys/stat.h>

static bool file_failure(const GError *cause, GError **error) {
    bool full = cause->code == G_FILE_ERROR_NOSPC;
    return cf_fail(error, full ? CF_ERROR_DISK_FULL : CF_ERROR_IO, "%s", cause->message);
}

GBytes *cf_file_read(const char *path, size_t limit, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return cf_fail_null(error, errno == ENOENT ? CF_ERROR_NOT_FOUND : CF_ERROR_IO,
                            "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return cf_fail_null(error, CF_ERROR_INVALID, "%s is not a regular file", path);
    if ((size_t)status.st_size > limit)
        return cf_fail_null(error, CF_ERROR_TOO_LARGE, "%s is larger than the limit of %zu bytes",
                            path, limit);
    char *data = NULL;
    size_t size = 0;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &data, &size, &cause))
        return g_bytes_new_take(data, size);
    file_failure(cause, error);
    return NULL;
}

bool cf_file_write(const char *path, const void *data, size_t size, GError **error) {
    g_autoptr(GError) cause = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, data, (gssize)size, flags, 0600, &cause) ||
           file_failure(cause, error);
}
