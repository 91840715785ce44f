/* The printed lines of lined or squared paper, at any angle and of any colour. They are thin,
 * darker than both their sides, and straight for longer than a drawing's strokes. */
#pragma once

#include "core/runtime/image/image.h"

/* Whether several parallel lines run across a grey image. */
bool cf_ruling_is_present(const CfImage *grey);

/* Lifts the lines off an image in place, and leaves the strokes that they cross. The lines are
 * at least `length` pixels long, or else cross the whole image. */
void cf_ruling_erase(CfImage *image, float length);
