#include "core/cli/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *open_beside(const char *path, char **temporary, GError **error) {
    *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(*temporary);
    if (descriptor < 0)
        return cf_fail_null(error, CF_ERROR_IO, "cannot write %s: %s", path, g_strerror(errno));
    return fdopen(descriptor, "w");
}

static bool may_replace(const char *path, const char *const *inputs, GError **error) {
    struct stat output, input;
    if (stat(path, &output) != 0)
        return true;
    if (!S_ISREG(output.st_mode))
        return cf_fail(error, CF_ERROR_INVALID, "cannot write %s: it is not a regular file", path);
    for (; *inputs; inputs++)
        if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return cf_fail(error, CF_ERROR_INVALID, "will not overwrite %s, which is an input",
                           path);
    return true;
}

bool check_output(const char *path, const char *const *inputs, GError **error) {
    if (!path)
        return true;
    if (!*path)
        return cf_fail(error, CF_ERROR_INVALID, "an output file's name is empty");
    g_autofree char *temporary = NULL;
    FILE *trial = may_replace(path, inputs, error) ? open_beside(path, &temporary, error) : NULL;
    if (!trial)
        return false;
    fclose(trial);
    unlink(temporary);
    return true;
}

bool check_model_output(const char *path, const char *source, GError **error) {
    return path ? check_output(path, (const char *[]){source, NULL}, error)
                : cf_fail(error, CF_ERROR_INVALID, "name the model file to write with -o MODEL");
}
