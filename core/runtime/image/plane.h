/* One channel of a decoded picture, and its resampling. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/image/image.h"

#include <math.h>

/* (x, y) goes to (xx x + xy y + dx, yx x + yy y + dy). */
typedef struct {
    float xx, xy, dx, yx, yy, dy;
} CfAffine;

/* The side of a square as large as the image of one pixel. */
static inline float cf_affine_step(CfAffine map) {
    return sqrtf(fabsf(map.xx * map.yy - map.xy * map.yx));
}

typedef struct CfPlane CfPlane;
struct CfPlane {
    int width, height;
    ptrdiff_t stride;
    uint8_t *pixels;       /* inside a margin, so that the filter needs no case for the border */
    CfPoint origin, pitch; /* its corner and its pixel's size, in the picture as stored */
    CfPlane *half;         /* made when first needed */
    bool margin_filled;
    uint8_t storage[];
};

/* A writer may run this far past the last column and row: decoders write whole blocks. */
enum { CF_PLANE_SLACK = 32 };

/* NULL when there is no memory. The pixels are not initialised. */
CfPlane *cf_plane_new(int width, int height);
void cf_plane_free(CfPlane *plane);

static inline uint8_t *cf_plane_row(const CfPlane *plane, int y) {
    return plane->pixels + y * plane->stride;
}

/* The plane, halved until `step` pixels of the picture are at most two of its own, and with its
 * border repeated into the margin. NULL when there is no memory. */
const CfPlane *cf_plane_for_step(CfPlane *plane, float step);

/* Interpolates a plane from cf_plane_for_step() into some rows of `width` contiguous bytes. */
void cf_plane_warp(const CfPlane *plane, CfAffine to_stored, int width, int first_row, int end_row,
                   uint8_t *out);
