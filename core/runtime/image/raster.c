#include "core/runtime/image/raster.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/base/simd.h"

#include <math.h>
#include <string.h>

enum { SLICE_VALUES = 16384 }; /* enough work to be worth another core */

bool cf_raster_allocate(CfRaster *raster, int width, int height, int channels, GError **error) {
    raster->colours = channels < 3 ? CF_GREY : CF_RGB;
    for (int i = 0; i < (channels < 3 ? 1 : 3); i++) {
        raster->planes[i] = cf_plane_new(width, height);
        if (!raster->planes[i])
            return cf_fail_decoding_memory(error);
    }
    return true;
}

void cf_raster_clear(CfRaster *raster) {
    for (int i = 0; i < 3; i++)
        g_clear_pointer(&raster->planes[i], cf_plane_free);
    raster->lost_rows = 0;
}

/* A plane of chroma at half the height has the two fields mixed already, and is kept whole. */
bool cf_raster_take_field(const CfRaster *frame, CfRaster *field, GError **error) {
    field->colours = frame->colours;
    for (int i = 0; i < 3 && frame->planes[i]; i++) {
        const CfPlane *whole = frame->planes[i];
        int every = whole->pitch.y == 1 ? 2 : 1;
        CfPlane *plane = field->planes[i] =
            cf_plane_new(whole->width, (whole->height + every - 1) / every);
        if (!plane) {
            cf_raster_clear(field);
            return cf_fail_decoding_memory(error);
        }
        plane->pitch = (CfPoint){whole->pitch.x, every * whole->pitch.y};
        plane->origin.y = (1 - every) / 2.f;
        for (int y = 0; y < plane->height; y++)
            memcpy(cf_plane_row(plane, y), cf_plane_row(whole, every * y), plane->width);
    }
    return true;
}

static inline uint8_t on_white(uint8_t value, uint8_t alpha) {
    return 255 - (uint16_t)((255 - value) * alpha + 127) / 255;
}

/* One loop for each layout, as each vectorises only with a constant stride. */
CF_SIMD_CLONES static void take_channel(const uint8_t *restrict pixels, int channels, int channel,
                                        int width, uint8_t *restrict out) {
    const uint8_t *values = pixels + channel;
    if (channels == 1)
        memcpy(out, values, width);
    else if (channels == 2)
        for (int x = 0; x < width; x++)
            out[x] = on_white(pixels[2 * x], pixels[2 * x + 1]);
    else if (channels == 3)
        for (int x = 0; x < width; x++)
            out[x] = values[3 * x];
    else
        for (int x = 0; x < width; x++)
            out[x] = on_white(values[4 * x], pixels[4 * x + 3]);
}

void cf_raster_set_row(CfRaster *raster, int y, const uint8_t *pixels, int channels) {
    for (int i = 0; i < 3 && raster->planes[i]; i++)
        take_channel(pixels, channels, i, raster->planes[i]->width,
                     cf_plane_row(raster->planes[i], y));
}

/* The conversions are those of JFIF, in 16-bit fixed point. */
static inline uint8_t to_byte(int fixed) {
    int value = (fixed + 32768) >> 16;
    return CLAMP(value, 0, 255);
}

CF_SIMD_CLONES static void rgb_to_luma(uint8_t *restrict first, const uint8_t *restrict green,
                                       const uint8_t *restrict blue, size_t count) {
    for (size_t i = 0; i < count; i++)
        first[i] = to_byte(19595 * first[i] + 38470 * green[i] + 7471 * blue[i]);
}

CF_SIMD_CLONES static void ycbcr_to_rgb(uint8_t *restrict first, uint8_t *restrict second,
                                        uint8_t *restrict third, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int luma = first[i] << 16, blue = second[i] - 128, red = third[i] - 128;
        first[i] = to_byte(luma + 91881 * red);
        second[i] = to_byte(luma - 22554 * blue - 46802 * red);
        third[i] = to_byte(luma + 116130 * blue);
    }
}

/* A `gap` of 0 repeats one plane three times. */
CF_SIMD_CLONES static void interleave(const uint8_t *restrict planes, size_t gap, size_t count,
                                      uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (int channel = 0; channel < 3; channel++)
            out[3 * i + channel] = planes[channel * gap + i];
}

typedef struct {
    const CfPlane *planes[3];
    bool luma_only, is_ycbcr, is_grey;
    CfAffine to_stored;
    CfImage *out;
    int slice_rows;
} Warp;

static int planes_used(bool luma_only) {
    return luma_only ? 1 : 3;
}

static void warp_slice(size_t slice, void *argument) {
    const Warp *warp = argument;
    const CfImage *out = warp->out;
    int first = (int)slice * warp->slice_rows, end = MIN(first + warp->slice_rows, out->height);
    size_t count = (size_t)out->width * (end - first);
    uint8_t *pixels = out->pixels + (size_t)first * out->width * out->channels;
    bool luma_only = warp->luma_only;
    g_autofree uint8_t *planes = g_malloc_n(count, planes_used(luma_only));
    for (int i = 0; i < planes_used(luma_only); i++)
        cf_plane_warp(warp->planes[i], warp->to_stored, out->width, first, end, planes + i * count);
    if (!luma_only && warp->is_ycbcr)
        ycbcr_to_rgb(planes, planes + count, planes + 2 * count, count);
    if (!luma_only && warp->is_grey)
        rgb_to_luma(planes, planes + count, planes + 2 * count, count);
    if (out->channels == 3)
        interleave(planes, luma_only || warp->is_grey ? 0 : count, count, pixels);
    else
        memcpy(pixels, planes, count);
}

bool cf_raster_warp(CfRaster *raster, CfAffine to_stored, bool is_grey, CfImage *out,
                    GError **error) {
    bool is_ycbcr = raster->colours == CF_YCBCR;
    is_grey |= out->channels == 1;
    bool luma_only = raster->colours == CF_GREY || (is_ycbcr && is_grey);
    Warp warp = {{NULL}, luma_only, is_ycbcr, is_grey, to_stored, out};
    for (int i = 0; i < planes_used(luma_only); i++) {
        warp.planes[i] = cf_plane_for_step(raster->planes[i], cf_affine_step(to_stored));
        if (!warp.planes[i])
            return cf_fail_decoding_memory(error);
    }
    warp.slice_rows = 1 + SLICE_VALUES / (out->width * planes_used(luma_only));
    cf_parallel_for((out->height + warp.slice_rows - 1) / warp.slice_rows, warp_slice, &warp);
    return true;
}
