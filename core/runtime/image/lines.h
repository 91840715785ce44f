/* Straight lines by a discrete Radon transform: for each slope, the rows of a map of marks are
 * sheared and summed, so that a line at that slope piles up in one column. Only lines within 45
 * degrees of the vertical are sought; transpose the map for the others. */
#pragma once

#include "core/runtime/image/image.h"

/* x = offset + slope (y - (height - 1) / 2), between the indices of pixels. */
typedef struct {
    float offset, slope;
    int support; /* the rows in which it meets a mark */
} CfLine;

static inline float cf_line_x(CfLine line, float y, int height) {
    return line.offset + line.slope * (y - (height - 1) / 2.f);
}

/* `map` has one channel, with 1 for a mark and else 0. Each mark supports one line only. The caller
 * owns the array of CfLine, which starts with the best supported. */
GArray *cf_lines_find(const CfImage *map, float most_slope, int least_support);
