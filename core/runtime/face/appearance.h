/* What kind of picture a face is in, told from a thumbnail of the face and its surround.
 *
 * A face in one ink is a drawing if a logistic regression on its tones and lines says so. Any other
 * is in colour or not as its view says. No model is involved. */
#pragma once

#include "core/runtime/face/view.h"

enum { CF_DRAWING_CUES = 14 };

typedef struct {
    bool has_colour, is_drawing;
    /* What the latter comes from: */
    float hues; /* the root mean square of the face's chroma that one ink leaves unexplained */
    float cues[CF_DRAWING_CUES];
} CfAppearance;

typedef enum { CF_LOOK_COLOUR, CF_LOOK_DRAWING, CF_LOOK_MONOCHROME, CF_LOOKS } CfLook;

static inline CfLook cf_look_of(const CfAppearance *appearance) {
    if (appearance->is_drawing)
        return CF_LOOK_DRAWING;
    return appearance->has_colour ? CF_LOOK_COLOUR : CF_LOOK_MONOCHROME;
}

bool cf_appearance_of(const CfFaceView *view, CfAppearance *appearance, GError **error);
