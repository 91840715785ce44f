/* The outline of a sheet of paper on a darker desk. Each side is a straight edge that is bright
 * on the inside. Shadows make such edges too, so the outline is the largest set of four that are
 * seen from corner to corner. */
#pragma once

#include "core/runtime/image/image.h"

/* Finds a roughly upright sheet that holds the square of this half side round `centre`, in a grey
 * image. The corners go clockwise from the top left. */
bool cf_outline_find(const CfImage *grey, CfPoint centre, float half_side, CfPoint corners[4]);
