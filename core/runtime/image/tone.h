/* The brightness of images: dark frames, coloured light, and the shadows on a sheet of paper. */
#pragma once

#include "core/runtime/image/image.h"

/* The level below which this share of the values lie. */
int cf_tone_quantile(const CfImage *image, float share);

/* In place and linearly, so that the deepest shadows become 0 and `light` becomes `wanted`. */
void cf_tone_stretch(CfImage *image, int light, int wanted);

enum { CF_WHITE = 245 }; /* the level of white things in good light */

/* The levels of the lightest things in an RGB image. A lamp or the sky does not count, being burnt
 * out to white in any light. */
void cf_tone_white(const CfImage *rgb, int white[3]);

/* Scales each channel in place, so that `white` becomes CF_WHITE. */
void cf_tone_balance(CfImage *rgb, const int white[3]);

/* The paper's own level under each value: a morphological closing, which removes whatever is
 * dark and narrower than 2 `radius` + 1 and keeps the edges of wider shadows in place. The caller
 * owns the result. */
CfImage cf_tone_paper(const CfImage *image, int radius);

/* Divides by the paper's level in place, which makes it white. */
void cf_tone_flatten(CfImage *image, const CfImage *paper);
