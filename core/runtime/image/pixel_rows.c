/* Whole pictures of 8-bit or 16-bit values. Infrared cameras often use a few hundred of the
 * 65,536 levels, and dropping the low byte would leave a flat grey. */
#include "core/runtime/image/raster.h"

#include <math.h>

enum { LEVELS = 65536, TAIL_SHARE = 1000 };

typedef struct {
    int low, high;
} Range;

static bool is_alpha(CfPixelRows rows, int channel) {
    return rows.channels % 2 == 0 && channel == rows.channels - 1;
}

static size_t count_levels(CfPixelRows rows, uint32_t *counts) {
    const uint16_t *values = rows.data;
    size_t pixels = (size_t)rows.width * rows.height;
    int colours = rows.channels < 3 ? 1 : 3;
    for (size_t i = 0; i < pixels; i++)
        for (int channel = 0; channel < colours; channel++)
            counts[values[i * rows.channels + channel]]++;
    return pixels * colours;
}

/* The first level from `level` onwards by which more than `tail` values have been passed. */
static int level_past(const uint32_t *counts, int level, int direction, size_t tail) {
    for (size_t seen = counts[level]; seen <= tail; seen += counts[level])
        level += direction;
    return level;
}

/* The bulk of the values, and those near it. Dead and hot pixels lie far outside. */
static Range used_range(CfPixelRows rows) {
    g_autofree uint32_t *counts = g_new0(uint32_t, LEVELS);
    size_t tail = count_levels(rows, counts) / TAIL_SHARE;
    Range bulk = {level_past(counts, 0, 1, tail), level_past(counts, LEVELS - 1, -1, tail)};
    int reach = bulk.high > bulk.low ? bulk.high - bulk.low : LEVELS;
    return (Range){level_past(counts, MAX(bulk.low - reach, 0), 1, 0),
                   level_past(counts, MIN(bulk.high + reach, LEVELS - 1), -1, 0)};
}

/* A picture that uses half the scale was meant to look as it does, and is left so. */
static uint8_t *tone_curve(CfPixelRows rows) {
    Range range = used_range(rows);
    if (range.high == range.low || range.high - range.low >= LEVELS / 2)
        range = (Range){0, LEVELS - 1};
    uint8_t *curve = g_malloc(LEVELS);
    float gain = 255.f / (range.high - range.low);
    for (int level = 0; level < LEVELS; level++)
        curve[level] = lrintf((CLAMP(level, range.low, range.high) - range.low) * gain);
    return curve;
}

static void store_deep_rows(CfRaster *raster, CfPixelRows rows) {
    size_t length = (size_t)rows.width * rows.channels;
    g_autofree uint8_t *curve = tone_curve(rows);
    g_autofree uint8_t *row = g_malloc(length);
    for (int y = 0; y < rows.height; y++) {
        const uint16_t *values = (const uint16_t *)rows.data + y * length;
        for (int channel = 0; channel < rows.channels; channel++)
            for (size_t i = channel; i < length; i += rows.channels)
                row[i] = is_alpha(rows, channel) ? values[i] >> 8 : curve[values[i]];
        cf_raster_set_row(raster, y, row, rows.channels);
    }
}

bool cf_raster_fill(CfRaster *raster, CfPixelRows rows, GError **error) {
    if (!cf_raster_allocate(raster, rows.width, rows.height, rows.channels, error))
        return false;
    size_t length = (size_t)rows.width * rows.channels;
    if (rows.bits == 16)
        store_deep_rows(raster, rows);
    else
        for (int y = 0; y < rows.height; y++)
            cf_raster_set_row(raster, y, (const uint8_t *)rows.data + y * length, rows.channels);
    return true;
}

bool cf_raster_read(CfRaster *raster, CfPixelRows layout, CfRowReader *next, void *source,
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
