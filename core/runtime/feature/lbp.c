#include "core/runtime/feature/lbp.h"

#include "core/runtime/feature/blur.h"

#include <math.h>

enum { NEIGHBOURS = 8, PATTERNS = 1 << NEIGHBOURS, BINS = 59 };

/* A neighbour counts as brighter only past this share of the crop's standard deviation. Without a
 * margin, the patterns on smooth skin, paper and backdrop are noise, and differ by modality. */
static const float MARGIN = 0.15F;

/* A pattern is uniform if it changes at most twice on the way round. */
static void number_bins(uint8_t bins[PATTERNS]) {
    int next = 0;
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        unsigned turned = (pattern >> 1 | pattern << (NEIGHBOURS - 1)) % PATTERNS;
        bins[pattern] = __builtin_popcount(pattern ^ turned) <= 2 ? next++ : BINS - 1;
    }
}

/* The crop with its edge pixels repeated `border` times. */
static float *pad(const float *crop, int width, int height, int border) {
    int stride = width + 2 * border;
    float *padded = g_new(float, (size_t)stride *(height + 2 * border));
    for (int y = -border; y < height + border; y++) {
        const float *row = crop + CLAMP(y, 0, height - 1) * width;
        for (int x = -border; x < width + border; x++)
            padded[(y + border) * stride + x + border] = row[CLAMP(x, 0, width - 1)];
    }
    return padded;
}

static float deviation(const float *values, size_t count) {
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
    return (float)sqrt(fmax(squares / count - pow(sum / count, 2), 0));
}

typedef struct {
    int width, stride, radius;
    float margin;
} Circle;

/* Sets one neighbour's bit along a row. Differences are interpolated, not values, so that a flat
 * patch gives exactly zero. */
static void compare_row(Circle circle, const float *centres, CfPoint offset, int bit,
                        int *patterns) {
    int left = (int)floorf(offset.x), top = (int)floorf(offset.y);
    float u = offset.x - left, v = offset.y - top;
    const float *upper = centres + top * circle.stride + left, *lower = upper + circle.stride;
    for (int x = 0; x < circle.width; x++) {
        float c = centres[x];
        float difference = (1 - v) * ((1 - u) * (upper[x] - c) + u * (upper[x + 1] - c)) +
                           v * ((1 - u) * (lower[x] - c) + u * (lower[x + 1] - c));
        patterns[x] |= (difference > circle.margin) << bit;
    }
}

static void find_patterns(Circle circle, const float *centres, int *patterns) {
    const float r = circle.radius, d = (float)(G_SQRT2 / 2) * r;
    const CfPoint points[NEIGHBOURS] = {{r, 0},  {d, d},   {0, r},  {-d, d},
                                        {-r, 0}, {-d, -d}, {0, -r}, {d, -d}};
    memset(patterns, 0, circle.width * sizeof *patterns);
    for (int bit = 0; bit < NEIGHBOURS; bit++)
        compare_row(circle, centres, points[bit], bit, patterns);
}

size_t cf_lbp_length(const CfFeature *feature) {
    return (size_t)(feature->crop.width / feature->cell) * (feature->crop.height / feature->cell) *
           BINS;
}

void cf_lbp_histograms(const CfFeature *feature, const float *crop, float *out) {
    int width = feature->crop.width, height = feature->crop.height, cell = feature->cell;
    int border = feature->radius + 1, stride = width + 2 * border, across = width / cell;
    g_autofree float *padded = pad(crop, width, height, border);
    g_autofree int *patterns = g_new(int, width);
    Circle circle = {width, stride, feature->radius,
                     MARGIN * deviation(crop, (size_t)width * height)};
    uint8_t bins[PATTERNS];
    number_bins(bins);

    size_t length = cf_lbp_length(feature);
    memset(out, 0, length * sizeof *out);
    for (int y = 0; y < height / cell * cell; y++) {
        find_patterns(circle, padded + (y + border) * stride + border, patterns);
        for (int x = 0; x < across * cell; x++)
            out[(y / cell * across + x / cell) * BINS + bins[patterns[x]]]++;
    }
    for (size_t i = 0; i < length; i++)
        out[i] = sqrtf(out[i]);
}

void cf_lbp_measure(const CfFeature *feature, const CfImage *grey, float *out) {
    g_auto(CfMatrix) crop = cf_blurred(grey, feature->blur);
    cf_lbp_histograms(feature, crop.values, out);
}
