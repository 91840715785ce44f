#include "core/runtime/search/table.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64 };

/* Far more than fits in memory, and small enough that no size overflows. */
#define MAX_ROWS ((size_t)INT32_MAX)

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
 * So a plane lies in the heap until it fills a huge page. */
static bool is_mapped(size_t size) {
    return size >= HUGE_PAGE;
}

static void free_plane(const CfPlane *plane) {
    if (is_mapped(plane->size)) {
        munmap(plane->start, plane->size);
    } else if (plane->start) {
        explicit_bzero(plane->start, plane->size); /* no removal could reach this copy */
        free(plane->start);
    }
}

/* Maps `size` bytes that begin with the pages of `old`, if given. That moves no bytes, so growing
 * takes neither time nor a second copy. A failed move may or may not have released the claim, so
 * that is left alone; it holds no memory. */
static void *map_pages(const CfPlane *old, size_t size) {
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

static bool grow_plane(CfPlane *plane, size_t size) {
    size_t unit = is_mapped(size) ? (size_t)sysconf(_SC_PAGESIZE) : CACHE_LINE;
    size = (size + unit - 1) / unit * unit;
    if (size <= plane->size)
        return true;
    bool moves = is_mapped(plane->size);
    void *start = is_mapped(size) ? map_pages(moves ? plane : NULL, size) : allocate_zeroed(size);
    if (!start)
        return false;
    if (plane->start && !moves) {
        memcpy(start, plane->start, plane->size);
        free_plane(plane);
    }
    *plane = (CfPlane){start, size};
    return true;
}

static bool grow(CfTable *table, size_t capacity) {
    CfPlane *planes = table->planes;
    bool grown = grow_plane(&planes[0], capacity * table->groups * CF_GROUP_BYTES) &&
                 grow_plane(&planes[1], capacity * table->groups * sizeof(CfScale)) &&
                 grow_plane(&planes[2], capacity * table->groups * CF_GROUP_BYTES) &&
                 grow_plane(&planes[3], capacity * sizeof(CfRow));
    table->tiles = planes[0].start;
    table->scales = planes[1].start;
    table->fine = planes[2].start;
    table->rows = planes[3].start;
    table->capacity = grown ? capacity : table->capacity;
    return grown;
}

bool cf_table_reserve(CfTable *table, size_t more) {
    if (more > MAX_ROWS - table->count)
        return false;
    if (table->count + more <= table->capacity)
        return true;
    size_t capacity = CF_BLOCK;
    while (capacity < table->count + more)
        capacity *= 2;
    return grow(table, capacity);
}

void cf_table_clear(CfTable *table) {
    for (const CfPlane *plane = table->planes; plane < table->planes + CF_PLANES; plane++)
        free_plane(plane);
    *table = (CfTable){.groups = table->groups};
}

static void write_group(CfTable *table, size_t row, size_t group, const CfGroupCode *code) {
    uint8_t *lane = cf_table_lane(table, row, group, 0);
    for (size_t line = 0; line < CF_LINES; line++)
        memcpy(lane + line * CF_BLOCK * CF_LANE_BYTES, code->coarse + line * CF_LANE_BYTES,
               CF_LANE_BYTES);
    memcpy(cf_table_fine(table, row, group), code->fine, CF_GROUP_BYTES);
    *cf_table_scale(table, row, group) = code->scale;
}

void cf_table_append(CfTable *table, const CfEntry *entry, const CfCode *code) {
    size_t row = table->count++;
    unsigned fine_residual = (unsigned)(code->fine_residual / CF_FINE_RESIDUAL_UNIT) + 1;
    table->rows[row] =
        (CfRow){entry->id, entry->subject, code->fingerprint, fine_residual, entry->kind};
    for (size_t group = 0; group < table->groups; group++)
        write_group(table, row, group, &code->groups[group]);
}

void cf_table_copy_row(CfTable *to, size_t to_row, const CfTable *from, size_t from_row) {
    for (size_t group = 0; group < from->groups; group++) {
        CfGroupCode code;
        cf_table_read_group(from, from_row, group, &code);
        write_group(to, to_row, group, &code);
    }
    to->rows[to_row] = from->rows[from_row];
}

void cf_table_remove(CfTable *table, size_t row) {
    static const CfGroupCode blank;
    size_t last = --table->count;
    cf_table_copy_row(table, row, table, last);
    for (size_t group = 0; group < table->groups; group++)
        write_group(table, last, group, &blank);
    memset(&table->rows[last], 0, sizeof(CfRow));
}
