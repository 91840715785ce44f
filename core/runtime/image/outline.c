#include "core/runtime/image/outline.h"

#include "core/runtime/base/simd.h"
#include "core/runtime/image/lines.h"
#include "core/runtime/image/tone.h"

#include <math.h>

enum { LEFT, TOP, RIGHT, BOTTOM, SIDES };
enum { MOST_CANDIDATES = 4, INK_RADIUS = 1 };

static const float MOST_SLOPE = 0.8f;
/* Of a side's length. Dark hair may be drawn up to the sheet's edge. */
static const float LEAST_SEEN = 0.7f;

/* The top and bottom are sought in the transposed image, where they are upright too. */
typedef struct {
    CfImage marks;
    CfLine lines[MOST_CANDIDATES];
    int count;
} Side;

/* Marks where the level rises by an eighth in `direction`, 1 or -1, and more than just beside. */
CF_SIMD_CLONES static void mark_row(const uint8_t *restrict row, int first, int end, int direction,
                                    uint8_t *restrict out) {
    for (int x = first; x < end; x++) {
        int rise = direction * (row[x + 1] - row[x - 1]);
        int before = direction * (row[x] - row[x - 2]), after = direction * (row[x + 2] - row[x]);
        out[x] = (8 * rise > row[x] + 16) & (3 * rise >= 2 * before) & (3 * rise >= 2 * after);
    }
}

static bool find_side(const CfImage *grey, int direction, float middle, float half_side,
                      Side *side) {
    int width = grey->width;
    int first = direction > 0 ? 2 : MAX((int)middle, 2);
    int end = direction > 0 ? MIN((int)middle, width - 2) : width - 2;
    side->marks = cf_image_new(width, grey->height, 1);
    memset(side->marks.pixels, 0, (size_t)width * grey->height);
    for (size_t start = 0; start < (size_t)width * grey->height; start += width)
        mark_row(grey->pixels + start, first, end, direction, side->marks.pixels + start);
    g_autoptr(GArray) lines = cf_lines_find(&side->marks, MOST_SLOPE, (int)(2.5f * half_side));
    for (guint i = 0; i < lines->len && side->count < MOST_CANDIDATES; i++)
        if (direction * (middle - g_array_index(lines, CfLine, i).offset) >= half_side)
            side->lines[side->count++] = g_array_index(lines, CfLine, i);
    return side->count > 0;
}

static CfPoint crossing(CfLine upright, CfLine level, const CfImage *grey) {
    float x0 = cf_line_x(upright, 0, grey->height), y0 = cf_line_x(level, 0, grey->width);
    float x = (x0 + upright.slope * y0) / (1 - upright.slope * level.slope);
    return (CfPoint){x, y0 + level.slope * x};
}

/* The marks on a line between two rows; minus infinity if they are too few. */
static float seen_length(const CfImage *marks, CfLine line, float from, float to) {
    int seen = 0;
    for (int y = MAX((int)from, 0); y < MIN((int)to, marks->height); y++) {
        int x = (int)lrintf(cf_line_x(line, y, marks->height));
        const uint8_t *row = marks->pixels + (size_t)y * marks->width;
        seen += x >= 1 && x < marks->width - 1 && (row[x - 1] || row[x] || row[x + 1]);
    }
    return seen > 0 && seen >= LEAST_SEEN * (to - from) ? seen : -INFINITY;
}

/* The seen length of the outline that `choice`, a digit for each side, makes of the candidates. */
static float try_outline(const Side *sides, int choice, const CfImage *grey, CfPoint corners[4]) {
    CfLine lines[SIDES];
    for (int i = 0; i < SIDES; choice /= sides[i++].count)
        lines[i] = sides[i].lines[choice % sides[i].count];
    corners[0] = crossing(lines[LEFT], lines[TOP], grey);
    corners[1] = crossing(lines[RIGHT], lines[TOP], grey);
    corners[2] = crossing(lines[RIGHT], lines[BOTTOM], grey);
    corners[3] = crossing(lines[LEFT], lines[BOTTOM], grey);
    return seen_length(&sides[LEFT].marks, lines[LEFT], corners[0].y, corners[3].y) +
           seen_length(&sides[TOP].marks, lines[TOP], corners[0].x, corners[1].x) +
           seen_length(&sides[RIGHT].marks, lines[RIGHT], corners[1].y, corners[2].y) +
           seen_length(&sides[BOTTOM].marks, lines[BOTTOM], corners[3].x, corners[2].x);
}

static bool choose_outline(const Side *sides, const CfImage *grey, CfPoint corners[4]) {
    int choices = sides[LEFT].count * sides[TOP].count * sides[RIGHT].count * sides[BOTTOM].count;
    float longest = 0;
    for (int choice = 0; choice < choices; choice++) {
        CfPoint trial[4];
        float length = try_outline(sides, choice, grey, trial);
        for (int i = 0; i < 4 && length > longest; i++)
            corners[i] = (CfPoint){trial[i].x + 0.5f, trial[i].y + 0.5f};
        longest = fmaxf(longest, length);
    }
    return longest > 0;
}

/* The bottom comes first, as in a photograph of a person there is the body instead. */
bool cf_outline_find(const CfImage *grey, CfPoint centre, float half_side, CfPoint corners[4]) {
    g_auto(CfImage) plain = cf_tone_paper(grey, INK_RADIUS);
    g_auto(CfImage) transposed = cf_image_transposed(&plain);
    Side sides[SIDES] = {0};
    bool found = find_side(&transposed, -1, centre.y, half_side, &sides[BOTTOM]) &&
                 find_side(&transposed, 1, centre.y, half_side, &sides[TOP]) &&
                 find_side(&plain, 1, centre.x, half_side, &sides[LEFT]) &&
                 find_side(&plain, -1, centre.x, half_side, &sides[RIGHT]) &&
                 choose_outline(sides, grey, corners);
    for (int i = 0; i < SIDES; i++)
        cf_image_clear(&sides[i].marks);
    return found;
}
