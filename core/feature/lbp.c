#include "core/feature/lbp.h"

#include <math.h>

enum { NEIGHBOURS = 8, PATTERNS = 1 << NEIGHBOURS, BINS = 59 };

/* A pattern is uniform if it changes at most twice on the way round. */
static void number_bins(uint8_t bins[PATTERNS]) {
    int next = 0;
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        unsigned turned = (pattern >> 1 | pattern << (NEIGHBOURS - 1)) % PATTERNS;
        bins[pattern] = __builtin_popcount(pattern ^ turned) <= 2 ? next++ : BINS - 1;
    }
}

/* The crop with its edge pixels repeated `margin` times. */
static float *pad(const float *crop, int width, int height, int margin) {
    int stride = width + 2 * margin;
    float *padded = g_new(float, (size_t)stride *(height + 2 * margin));
    for (int y = -margin; y < height + margin; y++) {
        const float *row = crop + CLAMP(y, 0, height - 1) * width;
        for (int x = -margin; x < width + margin; x++)
            padded[(y + margin) * stride + x + margin] = row[CLAMP(x, 0, width - 1)];
    }
    return padded;
}

/* Sets one neighbour's bit along a row. Differences are interpolated, not values, so that a flat
 * patch gives exactly zero. */
static void compare_row(const float *centres, int width, int stride, CfPoint offset, int bit,
                        int *patterns) {
    int left = (int)floorf(offset.x), top = (int)floorf(offset.y);
    float u = offset.x - left, v = offset.y - top;
    const float *upper = centres + top * stride + left, *lower = upper + stride;
    for (int x = 0; x < width; x++) {
        float c = centres[x];
        float difference = (1 - v) * ((1 - u) * (upper[x] - c) + u * (upper[x + 1] - c)) +
                           v * ((1 - u) * (lower[x] - c) + u * (lower[x + 1] - c));
        patterns[x] |= (difference >= 0) << bit;
    }
}

static void find_patterns(const float *centres, int width, int stride, int radius, int *patterns) {
    const float d = (float)(G_SQRT2 / 2) * radius, r = radius;
    const CfPoint circle[NEIGHBOURS] = {{r, 0},  {d, d},   {0, r},  {-d, d},
                                        {-r, 0}, {-d, -d}, {0, -r}, {d, -d}};
    memset(patterns, 0, width * sizeof *patterns);
    for (int bit = 0; bit < NEIGHBOURS; bit++)
        compare_row(centres, width, stride, circle[bit], bit, patterns);
}

size_t cf_lbp_length(const CfFeature *feature) {
    return (size_t)(feature->crop.width / feature->cell) * (feature->crop.height / feature->cell) *
           BINS;
}

void cf_lbp_measure(const CfFeature *feature, const float *crop, float *out) {
    int width = feature->crop.width, height = feature->crop.height, cell = feature->cell;
    int margin = feature->radius + 1, stride = width + 2 * margin, across = width / cell;
    g_autofree float *padded = pad(crop, width, height, margin);
    g_autofree int *patterns = g_new(int, width);
    uint8_t bins[PATTERNS];
    number_bins(bins);

    size_t length = cf_lbp_length(feature);
    memset(out, 0, length * sizeof *out);
    for (int y = 0; y < height / cell * cell; y++) {
        find_patterns(padded + (y + margin) * stride + margin, width, stride, feature->radius,
                      patterns);
        for (int x = 0; x < across * cell; x++)
            out[(y / cell * across + x / cell) * BINS + bins[patterns[x]]]++;
    }
    for (size_t i = 0; i < length; i++)
        out[i] = sqrtf(out[i]);
}
