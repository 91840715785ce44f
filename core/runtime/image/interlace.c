#include "core/runtime/image/interlace.h"

/* In a comb, neighbouring rows differ this many times more than those two apart, and than
 * neighbouring columns; noise and dithering do not. Squared levels. */
static const float COMBED = 1.5f, FAINTEST_COMB = 16;
enum { TILE = 48 };

/* The shifts between two blended fields that are sought, in pixels, and their least correlation. */
enum { SHORTEST_ECHO = 4, LONGEST_ECHO = 32 };
static const float FAINTEST_ECHO = 0.2f;

static bool is_combed(const uint8_t *corner, ptrdiff_t stride, int width, int height) {
    int64_t count = 0, beside = 0, below = 0, two_below = 0;
    for (int y = 0; y + 2 < height; y++)
        for (const uint8_t *at = corner + y * stride, *end = at + width - 1; at < end; at++) {
            beside += (at[1] - *at) * (at[1] - *at);
            below += (at[stride] - *at) * (at[stride] - *at);
            two_below += (at[2 * stride] - *at) * (at[2 * stride] - *at);
            count++;
        }
    return below > COMBED * MAX(beside, two_below) + FAINTEST_COMB * count;
}

bool cf_interlace_is_combed(const CfImage *rows) {
    return is_combed(rows->pixels, rows->width, rows->width, rows->height);
}

bool cf_interlace_has_comb(const CfImage *rows) {
    for (ptrdiff_t y = 0; y + TILE <= rows->height; y += TILE)
        for (int x = 0; x + TILE <= rows->width; x += TILE)
            if (is_combed(rows->pixels + y * rows->width + x, rows->width, TILE, TILE / 3))
                return true;
    return false;
}

static int curvature(const uint8_t *at) {
    return at[0] - 2 * at[2] + at[4];
}

/* The mean of a picture and its shifted copy has a curvature that correlates with itself by a half
 * at that shift. */
static int64_t correlation(const CfImage *rows, int shift) {
    int64_t sum = 0;
    for (ptrdiff_t y = 0; y < rows->height; y += 4) {
        const uint8_t *row = rows->pixels + y * rows->width;
        for (int x = shift; x + 4 < rows->width; x++)
            sum += curvature(row + x) * curvature(row + x - shift);
    }
    return sum;
}

bool cf_interlace_has_echo(const CfImage *rows) {
    float least = FAINTEST_ECHO * correlation(rows, 0);
    for (int shift = SHORTEST_ECHO; shift <= LONGEST_ECHO; shift++)
        if (correlation(rows, shift) > least)
            return true;
    return false;
}
