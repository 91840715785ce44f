/* Resampling with a 4 x 4 cubic of the Mitchell-Netravali family, B + 2C = 1.
 *
 * That kernel's variance is B / 3 at every phase, and a pixel's own is 1 / 12. An output pixel
 * that spans s source pixels should have s^2 / 12, so B = (s^2 - 1) / 4. The blur is then that of
 * the output's pixel whichever scale was decoded, and enlarging (B = 0) is Catmull-Rom. */
#include "core/base/simd.h"
#include "core/image/plane.h"

#include <math.h>
#include <string.h>

enum { TAPS = 4, RUN = 64 };

/* Polynomials in the distance d of a tap: near for d < 1, and far in terms of 2 - d. */
typedef struct {
    float near3, near2, near0, far3, far2;
} Kernel;

typedef struct {
    CfAffine map; /* from an output pixel's index to the plane's */
    Kernel across, down;
} Sampler;

/* Written so that NaN becomes 0. */
static inline float within(float value, float last) {
    value = value > 0 ? value : 0;
    return value < last ? value : last;
}

static Kernel kernel_for_step(float step) {
    float b = within((step * step - 1) / 4, 1), c = (1 - b) / 2;
    return (Kernel){2 - 1.5f * b - c, -3 + 2 * b + c, 1 - b / 3, b / 6 + c, -c};
}

static inline void weigh(Kernel kernel, float phase, float weights[TAPS]) {
    float t = phase, u = 1 - phase;
    weights[0] = u * u * (kernel.far3 * u + kernel.far2);
    weights[1] = t * t * (kernel.near3 * t + kernel.near2) + kernel.near0;
    weights[2] = u * u * (kernel.near3 * u + kernel.near2) + kernel.near0;
    weights[3] = t * t * (kernel.far3 * t + kernel.far2);
}

static inline float filter_bytes(uint32_t bytes, const float weights[TAPS]) {
    return weights[0] * (int)(bytes & 255) + weights[1] * (int)(bytes >> 8 & 255) +
           weights[2] * (int)(bytes >> 16 & 255) + weights[3] * (int)(bytes >> 24);
}

/* Three loops, so that the first and last vectorise around the scattered loads. */
CF_SIMD_CLONES static void sample_run(const CfPlane *plane, const Sampler *sampler, int first,
                                      int row, uint8_t *restrict out) {
    CfAffine map = sampler->map;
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
    Kernel across = sampler->across, down = sampler->down;
    for (int i = 0; i < RUN; i++) {
        float weights_x[TAPS], weights_y[TAPS], sum = 0.5f;
        weigh(across, phase_x[i], weights_x);
        weigh(down, phase_y[i], weights_y);
        for (int k = 0; k < TAPS; k++)
            sum += weights_y[k] * filter_bytes(GUINT32_FROM_LE(taps[k][i]), weights_x);
        int value = (int)sum;
        out[i] = CLAMP(value, 0, 255);
    }
}

static Sampler sampler_for(const CfPlane *plane, CfAffine to_stored) {
    CfPoint pitch = plane->pitch, origin = plane->origin;
    CfAffine map = {.xx = to_stored.xx / pitch.x,
                    .xy = to_stored.xy / pitch.x,
                    .yx = to_stored.yx / pitch.y,
                    .yy = to_stored.yy / pitch.y};
    map.dx = (to_stored.dx - origin.x) / pitch.x + (map.xx + map.xy - 1) / 2;
    map.dy = (to_stored.dy - origin.y) / pitch.y + (map.yx + map.yy - 1) / 2;
    return (Sampler){map, kernel_for_step(hypotf(map.xx, map.xy)),
                     kernel_for_step(hypotf(map.yx, map.yy))};
}

void cf_plane_warp(const CfPlane *plane, CfAffine to_stored, int width, int first_row, int end_row,
                   uint8_t *out) {
    Sampler sampler = sampler_for(plane, to_stored);
    for (int y = first_row; y < end_row; y++, out += width)
        for (int x = 0; x < width; x += RUN) {
            uint8_t run[RUN];
            sample_run(plane, &sampler, x, y, run);
            memcpy(out + x, run, MIN(RUN, width - x));
        }
}
