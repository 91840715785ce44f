#include "core/feature/plane.h"

#include "core/base/simd.h"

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
static void blur_row(const CfImage *grey, int y, const CfMatrix *taps, float *restrict padded,
                     float *restrict out) {
    int width = grey->width, reach = (int)taps->columns / 2;
    float *middle = padded + reach;
    for (int x = 0; x < width; x++)
        middle[x] = 0;
    for (int i = -reach; i <= reach; i++) {
        const uint8_t *row = grey->pixels + CLAMP(y + i, 0, grey->height - 1) * width;
        for (int x = 0; x < width; x++)
            middle[x] += taps->values[i + reach] * row[x];
    }
    for (int i = 1; i <= reach; i++) {
        middle[-i] = middle[0];
        middle[width - 1 + i] = middle[width - 1];
    }
    for (int i = 0; i <= 2 * reach; i++)
        for (int x = 0; x < width; x++)
            out[x] += taps->values[i] * padded[x + i];
}

CfMatrix cf_plane_blurred(const CfImage *grey, float sigma) {
    g_auto(CfMatrix) taps = gaussian(sigma);
    g_auto(CfMatrix) padded = cf_matrix_new(1, grey->width + taps.columns);
    CfMatrix plane = cf_matrix_new(grey->height, grey->width);
    for (int y = 0; y < grey->height; y++)
        blur_row(grey, y, &taps, padded.values, cf_matrix_row(&plane, y));
    return plane;
}
