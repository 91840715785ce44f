#include "core/runtime/image/tone.h"

#include "core/runtime/base/simd.h"

#include <math.h>

enum { LEVELS = 256, MOST_GAIN = 32 };

/* Noise lifts the closing above the paper's mean; this much below it still counts as white. */
static const float WHITE = 0.96f;

/* The shares of the values that may become black, and that stay below white. */
static const float SHADOWS = 0.005f, HIGHLIGHTS = 0.99f;

static size_t values_in(const CfImage *image) {
    return (size_t)image->width * image->height * image->channels;
}

int cf_tone_quantile(const CfImage *image, float share) {
    size_t counts[LEVELS] = {0}, total = values_in(image);
    for (size_t i = 0; i < total; i++)
        counts[image->pixels[i]]++;
    int level = 0;
    for (size_t seen = counts[0]; seen < share * (double)total; seen += counts[level])
        level++;
    return level;
}

void cf_tone_stretch(CfImage *image, int light, int wanted) {
    int black = cf_tone_quantile(image, SHADOWS);
    float gain = fminf((float)wanted / MAX(light - black, 1), MOST_GAIN);
    uint8_t curve[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        curve[level] = lrintf(CLAMP((level - black) * gain, 0, 255));
    for (size_t i = 0, total = values_in(image); i < total; i++)
        image->pixels[i] = curve[image->pixels[i]];
}

/* `flip` is 0 for the maximum, and 255 for the minimum. */
CF_SIMD_CLONES static void take_extreme(uint8_t *restrict out, const uint8_t *restrict other,
                                        size_t count, uint8_t flip) {
    for (size_t i = 0; i < count; i++)
        out[i] = MAX((uint8_t)(out[i] ^ flip), (uint8_t)(other[i] ^ flip)) ^ flip;
}

/* The extreme within `radius` rows. Each round doubles the reach of the one before. */
static void spread_down(CfImage *image, int radius, uint8_t flip) {
    size_t row = (size_t)image->width * image->channels, total = values_in(image);
    g_autofree uint8_t *before = g_malloc(total);
    for (int reach = 0, step; reach < radius; reach += step) {
        step = MIN(reach + 1, radius - reach);
        size_t shift = MIN(step * row, total);
        memcpy(before, image->pixels, total);
        take_extreme(image->pixels, before + shift, total - shift, flip);
        take_extreme(image->pixels + shift, before, total - shift, flip);
    }
}

/* Marks the pixels that are burnt out, and those beside them, which are so in part. */
static CfImage burnt_out(const CfImage *rgb) {
    g_auto(CfImage) marks = cf_image_new(rgb->width, rgb->height, 1);
    const uint8_t *at = rgb->pixels;
    for (size_t i = 0; i < values_in(&marks); i++, at += 3)
        marks.pixels[i] = MIN(at[0], MIN(at[1], at[2])) >= CF_WHITE;
    g_auto(CfImage) across = cf_image_transposed(&marks);
    spread_down(&across, 1, 0);
    CfImage both = cf_image_transposed(&across);
    spread_down(&both, 1, 0);
    return both;
}

void cf_tone_white(const CfImage *rgb, int white[3]) {
    g_auto(CfImage) burnt = burnt_out(rgb), lit = cf_image_new(rgb->width * rgb->height, 1, 1);
    for (int c = 0; c < 3; c++) {
        lit.width = 0;
        for (size_t i = 0; i < values_in(&burnt); i++)
            if (!burnt.pixels[i])
                lit.pixels[lit.width++] = rgb->pixels[3 * i + c];
        white[c] = lit.width ? cf_tone_quantile(&lit, HIGHLIGHTS) : CF_WHITE;
    }
}

void cf_tone_balance(CfImage *rgb, const int white[3]) {
    for (int c = 0; c < 3; c++) {
        float gain = fminf((float)CF_WHITE / MAX(white[c], 1), MOST_GAIN);
        for (size_t i = c, total = values_in(rgb); i < total; i += 3)
            rgb->pixels[i] = (uint8_t)MIN((int)(rgb->pixels[i] * gain + 0.5f), 255);
    }
}

CfImage cf_tone_paper(const CfImage *image, int radius) {
    g_auto(CfImage) across = cf_image_transposed(image);
    spread_down(&across, radius, 0);
    g_auto(CfImage) down = cf_image_transposed(&across);
    spread_down(&down, radius, 0);
    spread_down(&down, radius, 255);
    g_auto(CfImage) again = cf_image_transposed(&down);
    spread_down(&again, radius, 255);
    return cf_image_transposed(&again);
}

void cf_tone_flatten(CfImage *image, const CfImage *paper) {
    for (size_t i = 0, total = values_in(image); i < total; i++)
        image->pixels[i] = fminf(255 / WHITE * image->pixels[i] / MAX(paper->pixels[i], 1), 255);
}
