#include "core/image/png_filter.h"

#include "core/base/simd.h"

#include <stdlib.h>
#include <string.h>

enum { NONE, SUB, UP, AVERAGE, PAETH };

/* The specification's choice of the nearest to left + above - corner, in a form with fewer steps
 * that wait for `left`. */
static inline int paeth(int left, int above, int corner) {
    int threshold = 3 * corner - above - left;
    int low = left < above ? left : above, high = left < above ? above : left;
    int nearer = high <= threshold ? low : corner;
    return threshold <= low ? high : nearer;
}

/* Inlined with constant arguments, so that the neighbours stay in registers. */
__attribute__((always_inline)) static inline void undo(int filter, int channels,
                                                       const uint8_t *restrict coded,
                                                       const uint8_t *restrict above, size_t length,
                                                       uint8_t *restrict out) {
    int left[4] = {0}, corner[4] = {0};
    for (size_t x = 0; x < length; x += channels)
        for (int i = 0; i < channels; i++) {
            int up = above[x + i];
            int guess = filter == SUB       ? left[i]
                        : filter == AVERAGE ? (left[i] + up) >> 1
                                            : paeth(left[i], up, corner[i]);
            out[x + i] = left[i] = (uint8_t)(coded[x + i] + guess);
            corner[i] = up;
        }
}

__attribute__((always_inline)) static inline void undo_for_layout(int filter, int channels,
                                                                  const uint8_t *coded,
                                                                  const uint8_t *above,
                                                                  size_t length, uint8_t *out) {
    if (channels == 1)
        undo(filter, 1, coded, above, length, out);
    else if (channels == 2)
        undo(filter, 2, coded, above, length, out);
    else if (channels == 3)
        undo(filter, 3, coded, above, length, out);
    else
        undo(filter, 4, coded, above, length, out);
}

bool cf_png_unfilter(int filter, const uint8_t *coded, const uint8_t *above, size_t length,
                     int channels, uint8_t *restrict out) {
    if (filter == NONE)
        memcpy(out, coded, length);
    else if (filter == SUB)
        undo_for_layout(SUB, channels, coded, above, length, out);
    else if (filter == UP)
        for (size_t i = 0; i < length; i++)
            out[i] = coded[i] + above[i];
    else if (filter == AVERAGE)
        undo_for_layout(AVERAGE, channels, coded, above, length, out);
    else if (filter == PAETH)
        undo_for_layout(PAETH, channels, coded, above, length, out);
    return filter <= PAETH;
}
