/* The memory that holds the bodies of requests and replies, shared so that no owner can lock the
 * others out:
 *
 * - Every owner may hold a 64th of the limit, whatever the others do.
 * - Beyond that, a large body grows only while the owner's other transfers hold no more than is
 *   still free. One owner thus gets about half, each of two a third, and some is always left.
 * - A reply's size is not known until it is made, so an owner whose unread replies hold a quarter
 *   of the limit is served no more until it reads them.
 *
 * Any thread may call these; one lock inside guards all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Up to this size, a body or a reply is too small to matter. */
enum { MEMORY_SMALL = 64 << 10 };

typedef struct Memory Memory;

/* What one transfer holds. It belongs to the thread that owns the transfer. */
typedef struct {
    int64_t owner;
    size_t body, reply;
} MemoryUse;

Memory *memory_new(size_t limit);
void memory_free(Memory *memory);
size_t memory_used(Memory *memory);

/* Whether a request of this owner may be taken in, or worked on. */
bool memory_admits(Memory *memory, int64_t owner);

/* Adds `more` to the body, if the rules allow it. */
bool memory_grow(Memory *memory, MemoryUse *use, size_t more);

/* Records what is held, whatever the rules. End with zero for both. */
void memory_set(Memory *memory, MemoryUse *use, size_t body, size_t reply);
