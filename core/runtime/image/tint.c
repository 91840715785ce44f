#include "core/runtime/image/tint.h"

#include <math.h>
#include <stdlib.h>

enum { AREA = 8, AREA_PIXELS = AREA * AREA, MID_GREY = 128, WHITE = 245, CLIPPED = 250 };

/* Shades of one tint differ in chroma by this many levels, and by more unless the tint is grey,
 * which rounds exactly; by a share of their level; and by a share of the tint's own strength.
 * That share is doubled in a whole frame, whose fine detail compression robs of its chroma. */
static const float NOISE = 1, ROUNDING = 0.6f, UNEVENNESS = 0.015f, BENDING = 0.1f;

/* A recorder's banners and logos cover less of a frame than this. */
static const float OVERLAID = 0.2f;

/* The typical colour of an area, which lines and lettering on it do not move. */
typedef struct {
    float rgb[3], level;
    float key, weight; /* in a median */
} Area;

static int16_t count_below(const int16_t values[AREA_PIXELS], int16_t bound) {
    int16_t count = 0;
    for (int i = 0; i < AREA_PIXELS; i++)
        count += values[i] < bound;
    return count;
}

/* The median of whole numbers within 256 of 0, each of which stands for an interval of width 1. */
static float median_of(const int16_t values[AREA_PIXELS]) {
    int16_t median = -256;
    for (int16_t step = 256; step > 0; step /= 2)
        median += 2 * count_below(values, median + step) <= AREA_PIXELS ? step : 0;
    float below = count_below(values, median), equal = count_below(values, median + 1) - below;
    return median - 0.5f + (AREA_PIXELS / 2.f - below) / equal;
}

/* Its pixels lie `step` apart from (left, top). */
static Area area_at(const CfImage *rgb, int left, int top, int step) {
    int16_t greens[AREA_PIXELS], reds[AREA_PIXELS], blues[AREA_PIXELS];
    for (int i = 0; i < AREA_PIXELS; i++) {
        int x = MIN(left + i % AREA * step, rgb->width - 1);
        int y = MIN(top + i / AREA * step, rgb->height - 1);
        const uint8_t *pixel = rgb->pixels + 3 * ((size_t)y * rgb->width + x);
        greens[i] = pixel[1];
        reds[i] = (int16_t)(pixel[0] - pixel[1]);
        blues[i] = (int16_t)(pixel[2] - pixel[1]);
    }
    float green = median_of(greens), red = median_of(reds), blue = median_of(blues);
    return (Area){{green + red, green, green + blue}, green + (red + blue) / 3};
}

static bool is_clipped(const Area *area) {
    return fmaxf(area->rgb[0], fmaxf(area->rgb[1], area->rgb[2])) >= CLIPPED;
}

static bool is_white(const Area *area) {
    return fminf(area->rgb[0], fminf(area->rgb[1], area->rgb[2])) >= WHITE;
}

/* The shade nearest to the area. Where that is clipped, only its weakest channel tells the level.
 */
static void shade_for(const Area *area, const CfTint *tint, float shade[3]) {
    const float *channels = tint->channels;
    int weakest = 0;
    for (int c = 1; c < 3; c++)
        weakest = channels[c] < channels[weakest] ? c : weakest;
    bool by_weakest = is_clipped(area) && !is_white(area);
    float seen = by_weakest ? area->rgb[weakest] : area->level;
    float own = by_weakest ? channels[weakest] : (channels[0] + channels[1] + channels[2]) / 3;
    for (int c = 0; c < 3; c++) {
        shade[c] =
            tint->is_added ? seen - own + channels[c] : seen / fmaxf(own, 0.05f) * channels[c];
        shade[c] = by_weakest ? fminf(shade[c], 255) : shade[c];
    }
}

static bool differs(const Area *area, const CfTint *tint, float bending) {
    float shade[3];
    shade_for(area, tint, shade);
    CfPoint own = {shade[0] - shade[1], shade[2] - shade[1]};
    CfPoint seen = {area->rgb[0] - area->rgb[1], area->rgb[2] - area->rgb[1]};
    float strength = cf_point_distance((CfPoint){0, 0}, own);
    float unevenness = is_white(area) ? 0 : UNEVENNESS * area->level;
    return cf_point_distance(own, seen) >
           NOISE + fminf(strength, ROUNDING) + unevenness + bending * strength;
}

bool cf_tint_is_grey(const CfTint *tint) {
    return !differs(&(Area){{MID_GREY, MID_GREY, MID_GREY}, MID_GREY}, tint, 0);
}

/* A face that is burnt out shows nothing. */
bool cf_tint_differs(const CfImage *rgb, const CfTint *tint) {
    Area area = area_at(rgb, 0, 0, MAX(rgb->width / AREA, 1));
    return !is_white(&area) && differs(&area, tint, BENDING);
}

static int by_key(const void *first, const void *second) {
    const Area *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

/* A dark area tells little of the tint. But overlays are bright, so no level counts for more than
 * the brightest of the rest. It reorders the areas. */
static void weigh(Area *areas, size_t count) {
    for (size_t i = 0; i < count; i++)
        areas[i].key = areas[i].level;
    qsort(areas, count, sizeof *areas, by_key);
    float most = areas[(size_t)((1 - OVERLAID) * (float)(count - 1))].level;
    for (Area *area = areas; area < areas + count; area++)
        area->weight = is_clipped(area) || area->level < 1 ? 0 : powf(fminf(area->level, most), 2);
}

/* Each channel's weighted median; grey if no area has weight. It reorders the areas. */
static CfTint usual_tint(Area *areas, size_t count, bool is_added) {
    CfTint tint = {{1, 1, 1}, is_added};
    for (int c = 0; c < 3; c++) {
        double rest = 0;
        for (Area *area = areas; area < areas + count; area++) {
            area->key =
                is_added ? area->rgb[c] - area->level : area->rgb[c] / fmaxf(area->level, 1);
            rest += area->weight / 2;
        }
        qsort(areas, count, sizeof *areas, by_key);
        for (size_t i = 0; i < count && rest > 0; rest -= areas[i++].weight)
            tint.channels[c] = areas[i].key;
    }
    return tint;
}

static size_t count_differing(const Area *areas, size_t count, const CfTint *tint) {
    size_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing += differs(&areas[i], tint, 2 * BENDING);
    return differing;
}

bool cf_image_has_colour(const CfImage *rgb, CfTint *usual) {
    int across = MAX(rgb->width / AREA, 1), down = MAX(rgb->height / AREA, 1);
    size_t count = (size_t)across * down;
    g_autofree Area *areas = g_new(Area, count);
    for (size_t i = 0; i < count; i++)
        areas[i] =
            area_at(rgb, i % across * rgb->width / across, i / across * rgb->height / down, 1);
    weigh(areas, count);
    CfTint gains = usual_tint(areas, count, false), veil = usual_tint(areas, count, true);
    size_t from_gains = count_differing(areas, count, &gains);
    size_t from_veil = count_differing(areas, count, &veil);
    *usual = from_veil < from_gains ? veil : gains;
    return (float)MIN(from_gains, from_veil) > OVERLAID * (float)count;
}
