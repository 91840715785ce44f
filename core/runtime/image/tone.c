#include "core/runtime/image/tone.h"

#include "core/runtime/base/simd.h"

#include <math.h>

enum { LEVELS = 256, MOST_GAIN = 32 };

/* Noise lifts the closing above the paper's mean; this much below it still counts as white. */
static const float WHITE = 0.96f;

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

void cf_tone_stretch(CfImage *image, int black, int light, int wanted) {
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
