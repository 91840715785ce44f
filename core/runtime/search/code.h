/* An embedding as the index takes it: its code, which the database stores beside it (quantize.h has
 * the format). These functions keep no state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Codes may be saved, and are good for as long as this number stays the same. */
enum { CF_CODE_FORMAT = 1 };

size_t cf_code_size(size_t dimension);

/* Writes cf_code_size() bytes that depend on `values` alone, which may have any length but zero.
 * Returns false if they are all zero or one is not finite. `code` needs no alignment. */
bool cf_code_encode(const float *values, size_t dimension, void *code);

/* The score that a search reports, to the last bit; 0 if either vector is all zero. */
float cf_cosine(const float *a, const float *b, size_t dimension);
