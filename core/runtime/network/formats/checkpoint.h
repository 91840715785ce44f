/* The tensors of a checkpoint in PyTorch's first format: five pickles, and then the storages.
 * The pickles' opcodes are only walked, and nothing that they name is called or built. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/network/tensor.h"

/* Maps each name, less `prefix`, to a CfTensor. Scalars, which are counters, are left out.
 * The caller owns the table, and `file` must outlive it. */
GHashTable *cf_checkpoint_read(GBytes *file, const char *prefix, GError **error);
