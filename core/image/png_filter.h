#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows may be read this far past their end. */
enum { CF_PNG_ROW_SLACK = 16 };

/* Undoes a PNG row filter on `length` bytes of 8-bit pixels. False for an unknown filter. */
bool cf_png_unfilter(int filter, const uint8_t *coded, const uint8_t *above, size_t length,
                     int channels, uint8_t *out);
