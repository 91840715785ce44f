#include "core/runtime/image/ruling.h"

#include "core/runtime/base/simd.h"
#include "core/runtime/image/lines.h"

#include <math.h>

enum { FEWEST_LINES = 4, FARTHEST_SIDE = 4, TAIL_SHARE = 8 };

/* Shares of a line's length that must be seen: to be sure of it, and among others like it. */
static const float CLEAR = 0.6f, PARTLY_HIDDEN = 0.3f;
/* Slopes differ by less than this, even in perspective. */
static const float PARALLEL = 0.25f;

/* Marks the pixels that are about 3% darker than the paper on both their sides. A line's flanks
 * help to see that it is there, but hide where its middle is. */
CF_SIMD_CLONES static void mark_row(const uint8_t *restrict row, int width, bool with_flanks,
                                    uint8_t *restrict out) {
    memset(out, 0, width);
    for (int x = 3; x < width - 3; x++) {
        uint8_t left = MAX(row[x - 3], row[x - 2]), right = MAX(row[x + 2], row[x + 3]);
        uint8_t paper = MIN(left, right), noise = 2 + paper / 48;
        out[x] = (row[x] + noise < paper) &
                 (with_flanks | (row[x] <= MIN(row[x - 1], row[x + 1]) + noise));
    }
}

/* The clearest line, and those parallel to it. */
static GArray *upright_lines(const CfImage *grey, float least_length, bool with_flanks) {
    g_auto(CfImage) marks = cf_image_new(grey->width, grey->height, 1);
    for (size_t start = 0; start < (size_t)grey->width * grey->height; start += grey->width)
        mark_row(grey->pixels + start, grey->width, with_flanks, marks.pixels + start);
    GArray *lines = cf_lines_find(&marks, 1, (int)ceilf(least_length));
    for (guint i = lines->len; i-- > 1;)
        if (fabsf(g_array_index(lines, CfLine, i).slope - g_array_index(lines, CfLine, 0).slope) >
            PARALLEL)
            g_array_remove_index(lines, i);
    return lines;
}

static float spread_of(const GArray *lines) {
    float left = INFINITY, right = 0;
    for (guint i = 0; i < lines->len; i++) {
        left = fminf(left, g_array_index(lines, CfLine, i).offset);
        right = fmaxf(right, g_array_index(lines, CfLine, i).offset);
    }
    return right - left;
}

/* Strands of hair are parallel too, but do not spread over the image. */
static bool has_upright_ruling(const CfImage *grey) {
    g_autoptr(GArray) lines = upright_lines(grey, CLEAR * grey->height, true);
    return lines->len >= FEWEST_LINES && spread_of(lines) > grey->width / 3.f;
}

bool cf_ruling_is_present(const CfImage *grey) {
    g_auto(CfImage) transposed = cf_image_transposed(grey);
    return has_upright_ruling(&transposed) || has_upright_ruling(grey);
}

/* One channel of one line, between the two columns `reach` to either side that it leaves clean. */
typedef struct {
    CfImage *image;
    CfLine line;
    int channel, reach;
} Stroke;

/* The line's value in row y, or NULL where its sides are outside the image. */
static uint8_t *centre_in_row(const Stroke *stroke, int y) {
    const CfImage *image = stroke->image;
    int x = (int)lrintf(cf_line_x(stroke->line, y, image->height));
    if (x < stroke->reach || x + stroke->reach >= image->width)
        return NULL;
    return image->pixels + ((size_t)y * image->width + x) * image->channels + stroke->channel;
}

static float between_sides(const Stroke *stroke, const uint8_t *centre, int across) {
    int step = stroke->reach * stroke->image->channels;
    return centre[-step] +
           (centre[step] - centre[-step]) * (across + stroke->reach) / (2.f * stroke->reach);
}

static bool is_on_clean_paper(const Stroke *stroke, const uint8_t *centre) {
    int step = stroke->reach * stroke->image->channels;
    return 16 * abs(centre[step] - centre[-step]) < centre[step];
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The line lets through a share of the light, which is measured where the paper beside it is
 * clean. A pixel moves towards the level of its sides, as far as dividing by the usual shares
 * allows: paper becomes even, and a stroke under the line stays dark. */
static void erase_column(const Stroke *stroke, int across, float *shares) {
    int count = 0, height = stroke->image->height, place = across * stroke->image->channels;
    for (int y = 0; y < height; y++) {
        const uint8_t *centre = centre_in_row(stroke, y);
        if (centre && is_on_clean_paper(stroke, centre))
            shares[count++] = centre[place] / between_sides(stroke, centre, across);
    }
    if (count < TAIL_SHARE)
        return;
    qsort(shares, count, sizeof *shares, ascending);
    float least = CLAMP(shares[count / TAIL_SHARE], 0.2f, 1);
    float most = CLAMP(shares[count - 1 - count / TAIL_SHARE], 0.2f, 1);
    for (int y = 0; y < height; y++) {
        uint8_t *centre = centre_in_row(stroke, y);
        if (!centre)
            continue;
        float level = fminf(between_sides(stroke, centre, across), centre[place] / least);
        centre[place] = lrintf(fminf(fmaxf(level, centre[place] / most), 255));
    }
}

static void erase_upright_lines(CfImage *image, float length) {
    length = fminf(length, image->height);
    g_auto(CfImage) grey = cf_image_grey(image);
    g_autoptr(GArray) lines = upright_lines(&grey, PARTLY_HIDDEN * length, false);
    if (lines->len == 0 || g_array_index(lines, CfLine, 0).support < 1.5f * PARTLY_HIDDEN * length)
        return;
    g_autofree float *shares = g_new(float, image->height);
    int reach = lines->len < FEWEST_LINES
                    ? FARTHEST_SIDE
                    : CLAMP((int)(spread_of(lines) / (lines->len - 1) / 2) - 1, 2, FARTHEST_SIDE);
    for (guint i = 0; i < lines->len; i++) {
        Stroke stroke = {image, g_array_index(lines, CfLine, i), 0, reach};
        for (; stroke.channel < image->channels; stroke.channel++)
            for (int across = 1 - reach; across < reach; across++)
                erase_column(&stroke, across, shares);
    }
}

void cf_ruling_erase(CfImage *image, float length) {
    for (int direction = 0; direction < 2; direction++) {
        g_auto(CfImage) before = *image;
        *image = cf_image_transposed(&before);
        erase_upright_lines(image, length);
    }
}
