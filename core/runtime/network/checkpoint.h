/* The tensors of a checkpoint in PyTorch's first format: five pickles, and then the storages.
 * The pickles' opcodes are only walked, and nothing that they name is called or built. */
#pragma once

#include "core/runtime/base/error.h"

#include <stdint.h>

enum { CF_MAX_RANK = 4 };

typedef struct {
    int rank;
    int64_t shape[CF_MAX_RANK];
    const uint8_t *values; /* contiguous little-endian float32, unaligned, within the file */
} CfTensor;

/* Maps each name, less `prefix`, to a CfTensor. Scalars, which are counters, are left out.
 * The caller owns the table, and `file` must outlive it. */
GHashTable *cf_checkpoint_read(GBytes *file, const char *prefix, GError **error);
