/* Whole pictures of 8-bit or 16-bit samples. Infrared cameras often use a few hundred of the
 * 65,536 levels, and dropping the low byte would leave a flat grey. */
#include "core/runtime/image/raster.h"

#include <math.h>

enum { LEVELS = 65536, TAIL_SHARE = 1000 };

typedef struct {
    int low, high;
} Range;

static bool is_alpha(CfSamples samples, int channel) {
    return samples.channels % 2 == 0 && channel == samples.channels - 1;
}

static size_t count_levels(CfSamples samples, uint32_t *counts) {
    const uint16_t *values = samples.data;
    size_t pixels = (size_t)samples.width * samples.height;
    int colours = samples.channels < 3 ? 1 : 3;
    for (size_t i = 0; i < pixels; i++)
        for (int channel = 0; channel < colours; channel++)
            counts[values[i * samples.channels + channel]]++;
    return pixels * colours;
}

/* The first level from `level` onwards by which more than `tail` samples have been passed. */
static int level_past(const uint32_t *counts, int level, int direction, size_t tail) {
    for (size_t seen = counts[level]; seen <= tail; seen += counts[level])
        level += direction;
    return level;
}

/* The bulk of the samples, and those near it. Dead and hot pixels lie far outside. */
static Range used_range(CfSamples samples) {
    g_autofree uint32_t *counts = g_new0(uint32_t, LEVELS);
    size_t tail = count_levels(samples, counts) / TAIL_SHARE;
    Range bulk = {level_past(counts, 0, 1, tail), level_past(counts, LEVELS - 1, -1, tail)};
    int reach = bulk.high > bulk.low ? bulk.high - bulk.low : LEVELS;
    return (Range){level_past(counts, MAX(bulk.low - reach, 0), 1, 0),
                   level_past(counts, MIN(bulk.high + reach, LEVELS - 1), -1, 0)};
}

/* A picture that uses half the scale was meant to look as it does, and is left so. */
static uint8_t *tone_curve(CfSamples samples) {
    Range range = used_range(samples);
    if (range.high == range.low || range.high - range.low >= LEVELS / 2)
        range = (Range){0, LEVELS - 1};
    uint8_t *curve = g_malloc(LEVELS);
    float gain = 255.f / (range.high - range.low);
    for (int level = 0; level < LEVELS; level++)
        curve[level] = lrintf((CLAMP(level, range.low, range.high) - range.low) * gain);
    return curve;
}

static void store_deep_rows(CfRaster *raster, CfSamples samples) {
    size_t length = (size_t)samples.width * samples.channels;
    g_autofree uint8_t *curve = tone_curve(samples);
    g_autofree uint8_t *row = g_malloc(length);
    for (int y = 0; y < samples.height; y++) {
        const uint16_t *values = (const uint16_t *)samples.data + y * length;
        for (int channel = 0; channel < samples.channels; channel++)
            for (size_t i = channel; i < length; i += samples.channels)
                row[i] = is_alpha(samples, channel) ? values[i] >> 8 : curve[values[i]];
        cf_raster_set_row(raster, y, row, samples.channels);
    }
}

bool cf_raster_fill(CfRaster *raster, CfSamples samples, GError **error) {
    if (!cf_raster_allocate(raster, samples.width, samples.height, samples.channels, error))
        return false;
    size_t length = (size_t)samples.width * samples.channels;
    if (samples.bits == 16)
        store_deep_rows(raster, samples);
    else
        for (int y = 0; y < samples.height; y++)
            cf_raster_set_row(raster, y, (const uint8_t *)samples.data + y * length,
                              samples.channels);
    return true;
}

bool cf_raster_read(CfRaster *raster, CfSamples layout, CfRowReader *next, void *source,
                    GError **error) {
    bool is_deep = layout.bits == 16; /* then the tone curve needs all the rows first */
    size_t size = (size_t)layout.width * layout.channels * layout.bits / 8;
    g_autofree uint8_t *rows = g_try_malloc0_n(is_deep ? layout.height : 1, size);
    if (!rows)
        return cf_fail_decoding_memory(error);
    if (!cf_raster_allocate(raster, layout.width, layout.height, layout.channels, error))
        return false;
    for (int y = 0; y < layout.height; y++) {
        if (!next(source, is_deep ? rows + y * size : rows, size, error))
            return false;
        if (!is_deep)
            cf_raster_set_row(raster, y, rows, layout.channels);
    }
    layout.data = rows;
    if (is_deep)
        store_deep_rows(raster, layout);
    return true;
}
