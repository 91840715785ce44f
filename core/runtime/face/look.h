/* One pass of a detector over a part of a picture, at one scale. */
#pragma once

#include "core/runtime/face/detector.h"

typedef struct {
    CfPoint centre;
    float width, height; /* of the part, in the picture */
    float step;          /* pixels of the picture to one of the view */
    int degrees;         /* clockwise, of the faces sought: a multiple of 45 */
    bool stretched;      /* in contrast, for a dim or flat picture */
} CfLook;

/* Raises the standard deviation of the view's middle towards `wanted` levels. */
void cf_view_stretch(CfImage *view, float wanted);

/* Appends the faces seen, in the picture's coordinates. */
bool cf_look(CfDetector *detector, CfPicture *picture, CfLook look, float confidence, GArray *faces,
             GError **error);
