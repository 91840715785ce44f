/* What must hold of every scanner. Uses only libc, so that it also runs under an emulator. */
#pragma once

#include "core/runtime/search/scanner.h"
#include "tests/search/vectors.h"

/* Returns NULL, or what went wrong. */
const char *check_scanner(const CfScanner *scanner, Shape shape);
