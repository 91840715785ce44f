/* What kind of picture a face is in, told from a thumbnail of the face and its surround.
 *
 * A picture is in colour if its chroma is more than one tint of its brightness, or if that tint is
 * skin's; so the purple of a camera without an infrared filter is no colour. A picture of one tint
 * is a drawing if a logistic regression on its tones and lines says so. No model is involved. */
#pragma once

#include "core/runtime/face/face.h"

enum { CF_DRAWING_CUES = 14 };

typedef struct {
    bool has_colour, is_drawing;
    /* What those two come from: */
    float warmth; /* the mean of red less blue, in grey levels */
    float hues;   /* the root mean square of the chroma that one tint leaves unexplained */
    float cues[CF_DRAWING_CUES];
} CfAppearance;

typedef enum { CF_LOOK_COLOUR, CF_LOOK_DRAWING, CF_LOOK_MONOCHROME, CF_LOOKS } CfLook;

static inline CfLook cf_look_of(const CfAppearance *appearance) {
    if (appearance->is_drawing)
        return CF_LOOK_DRAWING;
    return appearance->has_colour ? CF_LOOK_COLOUR : CF_LOOK_MONOCHROME;
}

bool cf_appearance_of(CfPicture *picture, const CfFace *face, CfAppearance *appearance,
                      GError **error);
