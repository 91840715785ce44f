/* Whether a picture has colour. A camera that sees by infrared gives shades of one tint: grey, or
 * the purple or green that it makes of grey. So a picture has colour only if parts of it differ in
 * tint. That needs no idea of what colour anything should be, and holds at any level. */
#pragma once

#include "core/runtime/image/image.h"

/* Its shades are a level times `channels`, as a camera's gains make them; or a level plus
 * `channels`, as a coloured veil does. */
typedef struct {
    float channels[3];
    bool is_added;
} CfTint;

/* Sets the image's usual tint, and says whether more of it differs than overlays would cover. */
bool cf_image_has_colour(const CfImage *rgb, CfTint *usual);

bool cf_tint_is_grey(const CfTint *tint);

/* Whether a small square image is, on the whole, no shade of the tint. */
bool cf_tint_differs(const CfImage *rgb, const CfTint *tint);
