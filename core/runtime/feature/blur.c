#include "core/runtime/feature/blur.h"

#include "core/runtime/base/simd.h"

#include <math.h>

static CfMatrix gaussian(float sigma) {
    int reach = (int)ceilf(3 * sigma);
    CfMatrix taps = cf_matrix_new(1, 2 * reach + 1);
    float sum = 0;
    for (int i = -reach; i <= reach; i++)
        sum += taps.values[i + reach] = i ? expf(-0.5f * i * i / (sigma * sigma)) : 1;
    for (size_t i = 0; i < taps.columns; i++)
        taps.values[i] /= sum;
    return taps;
}

/* Blurs down the columns into the middle of `padded`, then along that row. */
CF_SIMD_CLONES
static void blur_row(const CfImage *image, int y, const CfMatrix *taps, float *restrict padded,
                     float *restrict out) {
    int step = image->channels, length = image->width * step, reach = (int)taps->columns / 2;
    float *middle = padded + reach * step;
    for (int x = 0; x < length; x++)
        middle[x] = 0;
    for (int i = -reach; i <= reach; i++) {
        const uint8_t *row = image->pixels + CLAMP(y + i, 0, image->height - 1) * length;
        for (int x = 0; x < length; x++)
            middle[x] += taps->values[i + reach] * row[x];
    }
    for (int x = 0; x < reach * step; x++) {
        middle[-1 - x] = middle[step - 1 - x];
        middle[length + x] = middle[length + x - step];
    }
    for (int i = 0; i <= 2 * reach; i++)
        for (int x = 0; x < length; x++)
            out[x] += taps->values[i] * padded[x + i * step];
}

CfMatrix cf_blurred(const CfImage *image, float sigma) {
    g_auto(CfMatrix) taps = gaussian(sigma);
    g_auto(CfMatrix) padded = cf_matrix_new(image->width + taps.columns, image->channels);
    CfMatrix blurred = cf_matrix_new(image->height, (size_t)image->width * image->channels);
    for (int y = 0; y < image->height; y++)
        blur_row(image, y, &taps, padded.values, cf_matrix_row(&blurred, y));
    return blurred;
}

CF_SIMD_CLONES
static void push_apart(uint8_t *restrict pixels, const float *from, float amount, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int value = (int)(pixels[i] + amount * (pixels[i] - from[i]) + 0.5f);
        pixels[i] = (uint8_t)CLAMP(value, 0, 255);
    }
}

void cf_sharpen(CfImage *image, float sigma, float amount) {
    g_auto(CfMatrix) blurred = cf_blurred(image, sigma);
    push_apart(image->pixels, blurred.values, amount, blurred.rows * blurred.columns);
}
