/* Whatever is printed on paper at regular steps: dots, crosses, fine squares or a lattice, at any
 * angle and of any colour. Its thin dark marks repeat, so their spectrum has sharp peaks, which a
 * drawing's strokes have not. ruling.h has the lines that perspective keeps from repeating. */
#pragma once

#include "core/runtime/image/image.h"

bool cf_pattern_is_present(const CfImage *grey);

/* Lifts the pattern off an image in place. */
void cf_pattern_erase(CfImage *image);
