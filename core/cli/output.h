/* The files that commands write. */
#pragma once

#include "core/runtime/base/error.h"

#include <stdio.h>

/* Finds out before long work whether `path` can be written, and that it is not one of the files
 * in `inputs`, which ends in NULL. A NULL path passes. */
bool check_output(const char *path, const char *const *inputs, GError **error);

/* The same for -o, which must be given. */
bool check_model_output(const char *path, const char *source, GError **error);

/* A new private file beside `path`, whose name goes to `temporary`. The caller releases both. */
FILE *open_beside(const char *path, char **temporary, GError **error);
