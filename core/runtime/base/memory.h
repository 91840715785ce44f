/* Fewer page faults. Touching fresh memory in small pages takes a tenth of a scan's decoding, and a
 * fifth of a linear fit. */
#pragma once

#include <stddef.h>

/* Asks for huge pages wherever a whole one fits in the block, which may be NULL. Returns it. */
void *cf_on_huge_pages(void *block, size_t size);

/* For a program that trains: the heap keeps freed matrices' memory for the next ones. */
void cf_reuse_freed_memory(void);
