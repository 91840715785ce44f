#include "core/runtime/search/buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64 };

/* Addresses from a huge page's boundary on, so that huge pages stay whole when moved there. */
static void *claim_addresses(size_t size) {
    uint8_t *wide = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)wide % HUGE_PAGE;
    if (before)
        munmap(wide, before);
    munmap(wide + before + size, HUGE_PAGE - before);
    return wide + before;
}

/* Linux allows a process some 65,000 mappings, which thousands of small galleries would use up.
 * So a buffer lies in the heap until it fills a huge page. */
static bool is_mapped(size_t size) {
    return size >= HUGE_PAGE;
}

void cf_buffer_free(const CfBuffer *buffer) {
    if (is_mapped(buffer->size)) {
        munmap(buffer->start, buffer->size);
    } else if (buffer->start) {
        explicit_bzero(buffer->start, buffer->size); /* no removal could reach this copy */
        free(buffer->start);
    }
}

/* Maps `size` bytes that begin with the pages of `old`, if given. That moves no bytes, so growing
 * takes neither time nor a second copy. A failed move may or may not have released the claim, so
 * that is left alone; it holds no memory. */
static void *map_pages(const CfBuffer *old, size_t size) {
    void *start = claim_addresses(size);
    if (!start)
        return NULL;
    start = old ? mremap(old->start, old->size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start)
                : mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                       -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

static void *allocate_zeroed(size_t size) {
    void *start = aligned_alloc(CACHE_LINE, size);
    return start ? memset(start, 0, size) : NULL;
}

bool cf_buffer_grow(CfBuffer *buffer, size_t size) {
    size_t unit = is_mapped(size) ? (size_t)sysconf(_SC_PAGESIZE) : CACHE_LINE;
    size = (size + unit - 1) / unit * unit;
    if (size <= buffer->size)
        return true;
    bool moves = is_mapped(buffer->size);
    void *start = is_mapped(size) ? map_pages(moves ? buffer : NULL, size) : allocate_zeroed(size);
    if (!start)
        return false;
    if (buffer->start && !moves) {
        memcpy(start, buffer->start, buffer->size);
        cf_buffer_free(buffer);
    }
    *buffer = (CfBuffer){start, size};
    return true;
}
