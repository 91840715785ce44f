#include "core/search/table.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PLANES = 4, HUGE_PAGE = 2 << 20 };

/* Far more than fits in memory, and small enough that no size overflows. */
#define MAX_ROWS ((size_t)INT32_MAX)

typedef struct {
    void *start;
    size_t row_bytes;
} Plane;

static void list_planes(const CfTable *table, Plane planes[PLANES]) {
    planes[0] = (Plane){table->tiles, table->groups * CF_GROUP_BYTES};
    planes[1] = (Plane){table->scales, table->groups * sizeof(CfScale)};
    planes[2] = (Plane){table->fine, table->groups * CF_GROUP_BYTES};
    planes[3] = (Plane){table->rows, sizeof(CfRow)};
}

static void unmap_planes(const Plane planes[PLANES], size_t capacity) {
    for (size_t i = 0; i < PLANES; i++)
        if (planes[i].start)
            munmap(planes[i].start, planes[i].row_bytes * capacity);
}

/* Starts on a huge page's boundary, so that huge pages stay whole when they are moved here. */
static void *map_aligned(size_t size) {
    size_t page = sysconf(_SC_PAGESIZE);
    size = (size + page - 1) / page * page;
    uint8_t *wide =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)wide % HUGE_PAGE;
    if (before)
        munmap(wide, before);
    munmap(wide + before + size, HUGE_PAGE - before);
    madvise(wide + before, size, MADV_HUGEPAGE);
    return wide + before;
}

/* Moves pages and not bytes, so that growing takes neither time nor a second copy. */
static void move_plane(void *from, void *to, size_t size) {
    if (mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED)
        return;
    memcpy(to, from, size);
    munmap(from, size);
}

static bool grow(CfTable *table, size_t capacity) {
    Plane old[PLANES], grown[PLANES];
    bool mapped = true;
    list_planes(table, old);
    for (size_t i = 0; i < PLANES; i++) {
        grown[i] = (Plane){map_aligned(old[i].row_bytes * capacity), old[i].row_bytes};
        mapped = mapped && grown[i].start;
    }
    if (!mapped) {
        unmap_planes(grown, capacity);
        return false;
    }
    for (size_t i = 0; i < PLANES; i++)
        if (old[i].start)
            move_plane(old[i].start, grown[i].start, old[i].row_bytes * table->capacity);
    table->tiles = grown[0].start;
    table->scales = grown[1].start;
    table->fine = grown[2].start;
    table->rows = grown[3].start;
    table->capacity = capacity;
    return true;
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
    Plane planes[PLANES];
    list_planes(table, planes);
    unmap_planes(planes, table->capacity);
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
    table->rows[row] =
        (CfRow){entry->id, entry->subject, code->fingerprint, code->fine_residual, entry->kind};
    for (size_t group = 0; group < table->groups; group++)
        write_group(table, row, group, &code->groups[group]);
}

void cf_table_remove(CfTable *table, size_t row) {
    static const CfGroupCode blank;
    size_t last = --table->count;
    for (size_t group = 0; group < table->groups; group++) {
        CfGroupCode code;
        cf_table_read_group(table, last, group, &code);
        write_group(table, row, group, &code);
        write_group(table, last, group, &blank);
    }
    table->rows[row] = table->rows[last];
    memset(&table->rows[last], 0, sizeof(CfRow));
}
