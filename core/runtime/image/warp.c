/* Resampling with a 4 x 4 cubic of the Mitchell-Netravali family, B + 2C = 1.
 *
 * That filter's variance is B / 3 at every phase, and a pixel's own is 1 / 12. An output pixel
 * that spans s source pixels should have s^2 / 12, so B = (s^2 - 1) / 4. The blur is then that of
 * the output's pixel whichever scale was decoded, and enlarging (B = 0) is Catmull-Rom. */
#include "core/runtime/base/simd.h"
#include "core/runtime/image/plane.h"

#include <math.h>
#include <string.h>

enum { TAPS = 4, RUN = 64 };

/* Polynomials in the distance d of a tap: near for d < 1, and far in terms of 2 - d. */
typedef struct {
    float near3, near2, near0, far3, far2;
} Cubic;

typedef struct {
    CfAffine map; /* from an output pixel's index to the plane's */
    Cubic across, down;
} Interpolator;

/* Written so that NaN becomes 0. */
static inline float within(float value, float last) {
    value = value > 0 ? value : 0;
    return value < last ? value : last;
}

static Cubic cubic_for_step(float step) {
    float b = within((step * step - 1) / 4, 1), c = (1 - b) / 2;
    return (Cubic){2 - 1.5f * b - c, -3 + 2 * b + c, 1 - b / 3, b / 6 + c, -c};
}

static inline void weigh(Cubic cubic, float phase, float weights[TAPS]) {
    float t = phase, u = 1 - phase;
    weights[0] = u * u * (cubic.far3 * u + cubic.far2);
    weights[1] = t * t * (cubic.near3 * t + cubic.near2) + cubic.near0;
    weights[2] = u * u * (cubic.near3 * u + cubic.near2) + cubic.near0;
    weights[3] = t * t * (cubic.far3 * t + cubic.far2);
}

static inline float filter_bytes(uint32_t bytes, const float weights[TAPS]) {
    return weights[0] * (int)(bytes & 255) + weights[1] * (int)(bytes >> 8 & 255) +
           weights[2] * (int)(bytes >> 16 & 255) + weights[3] * (int)(bytes >> 24);
}

static inline uint8_t to_byte(float sum) {
    int value = (int)sum;
    return CLAMP(value, 0, 255);
}

/* Three loops, so that the first and last vectorise around the scattered loads. */
CF_SIMD_CLONES static void interpolate_run(const CfPlane *plane, const Interpolator *interpolator,
                                           int first, int row, uint8_t *restrict out) {
    CfAffine map = interpolator->map;
    int stride = plane->stride, offsets[RUN];
    float last_x = plane->width - 1, last_y = plane->height - 1, phase_x[RUN], phase_y[RUN];
    for (int i = 0; i < RUN; i++) {
        float x = within(map.xx * (first + i) + map.xy * row + map.dx, last_x);
        float y = within(map.yx * (first + i) + map.yy * row + map.dy, last_y);
        offsets[i] = (int)y * stride + (int)x;
        phase_x[i] = x - (int)x;
        phase_y[i] = y - (int)y;
    }
    uint32_t taps[TAPS][RUN];
    const uint8_t *corner = plane->pixels - stride - 1;
    for (int i = 0; i < RUN; i++)
        for (int k = 0; k < TAPS; k++)
            memcpy(&taps[k][i], corner + offsets[i] + k * stride, TAPS);
    Cubic across = interpolator->across, down = interpolator->down;
    for (int i = 0; i < RUN; i++) {
        float weights_x[TAPS], weights_y[TAPS], sum = 0.5f;
        weigh(across, phase_x[i], weights_x);
        weigh(down, phase_y[i], weights_y);
        for (int k = 0; k < TAPS; k++)
            sum += weights_y[k] * filter_bytes(GUINT32_FROM_LE(taps[k][i]), weights_x);
        out[i] = to_byte(sum);
    }
}

/* A run of output columns, where those run straight down the plane. Each of the plane's rows is
 * then filtered across once, for all the outputs that use it. */
typedef struct {
    _Alignas(64) int columns[RUN];
    float weights[TAPS][RUN], filtered[TAPS][RUN];
    int rows[TAPS]; /* those in `filtered`, each at its number modulo TAPS */
} Strip;

CF_SIMD_CLONES static void start_strip(const CfPlane *plane, const Interpolator *interpolator,
                                       int first, Strip *restrict strip) {
    for (int i = 0; i < RUN; i++) {
        float x =
            within(interpolator->map.xx * (first + i) + interpolator->map.dx, plane->width - 1);
        float weights[TAPS];
        weigh(interpolator->across, x - (int)x, weights);
        strip->columns[i] = (int)x;
        for (int k = 0; k < TAPS; k++)
            strip->weights[k][i] = weights[k];
    }
    for (int k = 0; k < TAPS; k++)
        strip->rows[k] = INT_MIN;
}

CF_SIMD_CLONES static const float *filtered_row(const CfPlane *plane, Strip *restrict strip,
                                                int row) {
    unsigned slot = (unsigned)row % TAPS;
    if (strip->rows[slot] == row)
        return strip->filtered[slot];
    strip->rows[slot] = row;
    uint32_t taps[RUN];
    const uint8_t *pixels = cf_plane_row(plane, row) - 1;
    for (int i = 0; i < RUN; i++)
        memcpy(&taps[i], pixels + strip->columns[i], TAPS);
    for (int i = 0; i < RUN; i++) {
        float weights[TAPS];
        for (int k = 0; k < TAPS; k++)
            weights[k] = strip->weights[k][i];
        strip->filtered[slot][i] = filter_bytes(GUINT32_FROM_LE(taps[i]), weights);
    }
    return strip->filtered[slot];
}

/* The same sums as interpolate_run(), in the same order. */
CF_SIMD_CLONES static void interpolate_strip_run(const CfPlane *plane,
                                                 const Interpolator *interpolator, Strip *strip,
                                                 int row, uint8_t *restrict out) {
    float y = within(interpolator->map.yy * row + interpolator->map.dy, plane->height - 1),
          weights[TAPS];
    weigh(interpolator->down, y - (int)y, weights);
    const float *rows[TAPS];
    for (int k = 0; k < TAPS; k++)
        rows[k] = filtered_row(plane, strip, (int)y - 1 + k);
    for (int i = 0; i < RUN; i++) {
        float sum = 0.5f;
        for (int k = 0; k < TAPS; k++)
            sum += weights[k] * rows[k][i];
        out[i] = to_byte(sum);
    }
}

static Interpolator interpolator_for(const CfPlane *plane, CfAffine to_stored) {
    CfPoint pitch = plane->pitch, origin = plane->origin;
    CfAffine map = {.xx = to_stored.xx / pitch.x,
                    .xy = to_stored.xy / pitch.x,
                    .yx = to_stored.yx / pitch.y,
                    .yy = to_stored.yy / pitch.y};
    map.dx = (to_stored.dx - origin.x) / pitch.x + (map.xx + map.xy - 1) / 2;
    map.dy = (to_stored.dy - origin.y) / pitch.y + (map.yx + map.yy - 1) / 2;
    return (Interpolator){map, cubic_for_step(hypotf(map.xx, map.xy)),
                          cubic_for_step(hypotf(map.yx, map.yy))};
}

void cf_plane_warp(const CfPlane *plane, CfAffine to_stored, int width, int first_row, int end_row,
                   uint8_t *out) {
    Interpolator interpolator = interpolator_for(plane, to_stored);
    bool is_straight = interpolator.map.xy == 0 && interpolator.map.yx == 0;
    for (int x = 0; x < width; x += RUN) {
        Strip strip;
        if (is_straight)
            start_strip(plane, &interpolator, x, &strip);
        for (int y = first_row; y < end_row; y++) {
            uint8_t run[RUN];
            if (is_straight)
                interpolate_strip_run(plane, &interpolator, &strip, y, run);
            else
                interpolate_run(plane, &interpolator, x, y, run);
            memcpy(out + (size_t)(y - first_row) * width + x, run, MIN(RUN, width - x));
        }
    }
}
