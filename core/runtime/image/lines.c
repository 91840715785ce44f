#include "core/runtime/image/lines.h"

#include "core/runtime/base/simd.h"

#include <math.h>
#include <string.h>

/* Columns that are summed in registers, and rows that are summed ahead. Within so few rows, nearby
 * slopes meet the same pixels, so one set of sums serves them all. */
enum { BLOCK = 32, STRIP = 16 };
typedef uint8_t Block __attribute__((vector_size(BLOCK)));

/* The map between blank margins, so that a sheared row can be read whole. */
typedef struct {
    int width, height;
    size_t stride;
    uint8_t *origin, *memory;
} Marks;

static void marks_clear(Marks *marks) {
    g_free(marks->memory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)

static uint8_t *mark_at(const Marks *marks, int x, int y) {
    return marks->origin + y * marks->stride + x;
}

static int shift_of(float slope, float y, int height) {
    return (int)lrintf(cf_line_x((CfLine){0, slope}, y, height));
}

static Marks marks_new(int width, int height, size_t margin) {
    size_t stride = width + 2 * margin;
    uint8_t *memory = g_malloc0_n(stride, height);
    return (Marks){width, height, stride, memory + margin, memory};
}

/* Row i of `strips` becomes the sums along this slope, through the middle of strip i. */
CF_SIMD_CLONES static void sum_strips(const Marks *marks, float slope, const Marks *strips) {
    ptrdiff_t steps[STRIP];
    for (int y = 0; y < STRIP; y++)
        steps[y] = y * (ptrdiff_t)marks->stride + shift_of(slope, y, STRIP);
    for (int strip = 0; strip < strips->height; strip++)
        for (int first = 0; first < marks->width; first += BLOCK) {
            const uint8_t *corner = mark_at(marks, first, strip * STRIP);
            Block sums = {0}, row;
            for (int y = 0; y < STRIP; y++) {
                memcpy(&row, corner + steps[y], BLOCK);
                sums += row;
            }
            memcpy(mark_at(strips, first, strip), &sums, BLOCK);
        }
}

/* For each offset, the best line so far: its support in the upper half of a word, and its slope's
 * number below, so that the better of two is the greater. */
CF_SIMD_CLONES static void try_slope(const Marks *strips, float slope, int height, uint32_t number,
                                     uint16_t *restrict sums, uint32_t *restrict best) {
    int width = strips->width;
    memset(sums, 0, width * sizeof *sums);
    for (int strip = 0; strip < strips->height; strip++) {
        int shift = shift_of(slope, strip * STRIP + (STRIP - 1) / 2.f, height);
        const uint8_t *row = mark_at(strips, shift, strip);
        for (int x = 0; x < width; x++)
            sums[x] += row[x];
    }
    for (int x = 0; x < width; x++)
        best[x] = MAX(best[x], (uint32_t)sums[x] << 16 | number);
}

/* The best line at each offset. One step of slope moves a line's ends by a pixel. */
static CfLine *best_lines(const Marks *marks, int height, float most_slope, size_t margin) {
    g_auto(Marks) strips = marks_new(marks->width, marks->height / STRIP, margin);
    g_autofree uint16_t *sums = g_new(uint16_t, marks->width);
    g_autofree uint32_t *best = g_new0(uint32_t, marks->width);
    int last = (int)(most_slope * height / 2), summed = INT_MIN;
    for (int step = -last; step <= last; step++) {
        float slope = 2.f * step / height;
        int coarse = (int)lrintf(slope * STRIP);
        if (coarse != summed)
            sum_strips(marks, (float)coarse / STRIP, &strips);
        summed = coarse;
        try_slope(&strips, slope, height, step + last, sums, best);
    }
    CfLine *lines = g_new(CfLine, marks->width);
    for (int x = 0; x < marks->width; x++)
        lines[x] =
            (CfLine){x, 2.f * ((int)(best[x] & 0xffff) - last) / height, (int)(best[x] >> 16)};
    return lines;
}

/* Counts the marks that are left on the line and, if they are enough, takes them off the map. */
static bool claim_marks(const Marks *marks, int height, CfLine *line, int least_support) {
    line->support = 0;
    for (int y = 0; y < height; y++)
        line->support += *mark_at(marks, (int)line->offset + shift_of(line->slope, y, height), y);
    if (line->support < least_support)
        return false;
    for (int y = 0; y < height; y++)
        memset(mark_at(marks, (int)line->offset + shift_of(line->slope, y, height) - 2, y), 0, 5);
    return true;
}

static int best_first(const void *a, const void *b) {
    return ((const CfLine *)b)->support - ((const CfLine *)a)->support;
}

GArray *cf_lines_find(const CfImage *map, float most_slope, int least_support) {
    size_t margin = map->height / 2 + BLOCK + STRIP;
    g_auto(Marks) marks = marks_new(map->width, (map->height + STRIP - 1) / STRIP * STRIP, margin);
    for (int y = 0; y < map->height; y++)
        memcpy(mark_at(&marks, 0, y), map->pixels + (size_t)y * map->width, map->width);
    g_autofree CfLine *best = best_lines(&marks, map->height, most_slope, margin);
    qsort(best, map->width, sizeof *best, best_first);
    GArray *lines = g_array_new(false, false, sizeof(CfLine));
    for (int i = 0; i < map->width && 4 * best[i].support >= 3 * least_support; i++)
        if (claim_marks(&marks, map->height, &best[i], least_support))
            g_array_append_val(lines, best[i]);
    return lines;
}
