#include "core/runtime/base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *cf_on_huge_pages(void *block, size_t size) {
    size_t skipped = -(uintptr_t)block % HUGE_PAGE;
    if (block && size >= skipped + HUGE_PAGE)
        madvise((char *)block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void cf_reuse_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
}
