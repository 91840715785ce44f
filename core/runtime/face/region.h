/* One pass of a detector over a region of a picture, at one scale and turn. A view is the region
 * as the detector gets it: resampled and upright. */
#pragma once

#include "core/runtime/face/detector.h"

typedef struct {
    CfPoint centre;
    float width, height; /* of the part, in the picture */
    float step;          /* pixels of the picture to one of the view */
    int degrees;         /* clockwise, of the faces sought: a multiple of 45 */
    bool stretched;      /* in contrast, for a dim or flat picture */
} CfRegion;

/* Detects in several views, side by side on spare cores, and appends to `faces[i]`. */
bool cf_detect_each(CfDetector *detector, const CfImage *views, size_t count, float confidence,
                    GArray **faces, GError **error);

/* Raises the standard deviation of the view's middle towards `wanted` levels. */
void cf_region_stretch(CfImage *view, float wanted);

/* Appends the faces seen, in the picture's coordinates. */
bool cf_detect_in_region(CfDetector *detector, CfPicture *picture, CfRegion region,
                         float confidence, GArray *faces, GError **error);
