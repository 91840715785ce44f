/* Zeroed memory that can grow to gigabytes without being copied, on huge pages where Linux has
 * them. What it frees has been wiped or unmapped, since codes are personal data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
typedef struct {
    void *start; /* on a cache line's boundary */
    size_t size;
} CfBuffer;

/* `start` may change. Fails only for lack of memory, and then changes nothing. */
bool cf_buffer_grow(CfBuffer *buffer, size_t size);
void cf_buffer_free(const CfBuffer *buffer);
