/* Perspective: (x, y, 1) is multiplied by a 3 x 3 matrix, and divided by its third value. */
#pragma once

#include "core/runtime/image/image.h"

typedef struct {
    double m[3][3];
} CfHomography;

/* The map from the rectangle between (0, 0) and `size` to `corners`, clockwise from the top left.
 */
CfHomography cf_homography_onto(CfPoint size, const CfPoint corners[4]);
CfHomography cf_homography_invert(const CfHomography *map);
CfPoint cf_homography_apply(const CfHomography *map, CfPoint point);

/* Width over height of the rectangle that a camera saw with these corners. The picture's `size`
 * places the optical axis, and gives the likely focal length. */
float cf_rectangle_aspect(const CfPoint corners[4], CfPoint size);
