#include "core/runtime/image/plane.h"

#include "core/runtime/base/memory.h"
#include "core/runtime/base/simd.h"

#include <string.h>

enum { MARGIN = 2 };

CfPlane *cf_plane_new(int width, int height) {
    size_t stride = MARGIN + width + CF_PLANE_SLACK,
           size = stride * (MARGIN + height + CF_PLANE_SLACK);
    CfPlane *plane = cf_on_huge_pages(g_try_malloc(sizeof *plane + size), size);
    if (!plane)
        return NULL;
    *plane = (CfPlane){.width = width, .height = height, .stride = stride, .pitch = {1, 1}};
    plane->pixels = plane->storage + MARGIN * stride + MARGIN;
    return plane;
}

void cf_plane_free(CfPlane *plane) {
    while (plane) {
        CfPlane *half = plane->half;
        g_free(plane);
        plane = half;
    }
}

static void fill_margin(CfPlane *plane) {
    if (plane->margin_filled)
        return;
    for (int y = 0; y < plane->height; y++) {
        uint8_t *row = cf_plane_row(plane, y);
        memset(row - MARGIN, row[0], MARGIN);
        memset(row + plane->width, row[plane->width - 1], MARGIN);
    }
    size_t length = plane->width + 2 * MARGIN;
    int last = plane->height - 1;
    for (int i = 1; i <= MARGIN; i++) {
        memcpy(cf_plane_row(plane, -i) - MARGIN, cf_plane_row(plane, 0) - MARGIN, length);
        memcpy(cf_plane_row(plane, last + i) - MARGIN, cf_plane_row(plane, last) - MARGIN, length);
    }
    plane->margin_filled = true;
}

/* Ties round up and down in turn, so that repeated halving does not brighten the picture. */
CF_SIMD_CLONES static void halve_row(const uint8_t *restrict upper, const uint8_t *restrict lower,
                                     int width, uint16_t rounding, uint8_t *restrict out) {
    for (int x = 0; x < width; x++) {
        uint16_t sum = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1];
        out[x] = (uint16_t)(sum + rounding) >> 2;
    }
}

static CfPlane *halve(const CfPlane *plane) {
    CfPlane *half = cf_plane_new((plane->width + 1) / 2, (plane->height + 1) / 2);
    if (!half)
        return NULL;
    half->origin = plane->origin;
    half->pitch = (CfPoint){2 * plane->pitch.x, 2 * plane->pitch.y};
    for (int y = 0; y < half->height; y++)
        halve_row(cf_plane_row(plane, 2 * y), cf_plane_row(plane, 2 * y + 1), half->width,
                  1 + y % 2, cf_plane_row(half, y));
    return half;
}

const CfPlane *cf_plane_for_step(CfPlane *plane, float step) {
    while (plane) {
        fill_margin(plane);
        if (step < 2 * MIN(plane->pitch.x, plane->pitch.y) || plane->width * plane->height == 1)
            return plane;
        if (!plane->half)
            plane->half = halve(plane);
        plane = plane->half;
    }
    return NULL;
}
