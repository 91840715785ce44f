/* What must hold of every kernel. Uses only libc, so that it also runs under an emulator. */
#pragma once

#include "core/runtime/search/kernel.h"
#include "tests/search/vectors.h"

/* Returns NULL, or what went wrong. */
const char *check_kernel(const CfKernel *kernel, Shape shape);
