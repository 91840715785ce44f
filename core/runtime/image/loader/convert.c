#include "core/runtime/image/loader/load.h"

#include <math.h>

enum { MOST_SURVEYED = 1 << 16, TAIL_SHARE = 1000 };

typedef struct {
    float low, high;
} Range;

static uint32_t level_at(const void *levels, size_t index, int bits) {
    return bits == 8 ? ((const uint8_t *)levels)[index] : ((const uint16_t *)levels)[index];
}

/* Each colour is what its ink and the black leave of white. No profile is applied. */
void cf_convert_inks(void *levels, size_t pixels, int channels, int bits) {
    uint32_t white = (1U << bits) - 1;
    for (size_t pixel = 0, out = 0; pixel < pixels; pixel++) {
        size_t first = pixel * channels;
        uint32_t light = white - level_at(levels, first + 3, bits);
        for (int i = 0; i < channels - 1; i++, out++) {
            uint32_t value = i < 3 ? (white - level_at(levels, first + i, bits)) * light / white
                                   : level_at(levels, first + 4, bits);
            if (bits == 8)
                ((uint8_t *)levels)[out] = value;
            else
                ((uint16_t *)levels)[out] = value;
        }
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Floats have no full scale. It is taken as 1 or 255 for a picture that fills half of that, and
 * otherwise, as for temperatures, the bulk of the values is stretched. */
static Range full_scale(const float *values, size_t pixels, int channels) {
    int colours = channels < 3 ? 1 : 3;
    g_autoptr(GArray) seen = g_array_new(false, false, sizeof(float));
    for (size_t pixel = 0; pixel < pixels; pixel += 1 + pixels / MOST_SURVEYED)
        for (int i = 0; i < colours; i++)
            if (isfinite(values[pixel * channels + i]))
                g_array_append_val(seen, values[pixel * channels + i]);
    if (seen->len == 0)
        return (Range){0, 1};
    g_array_sort(seen, ascending);
    Range bulk = {g_array_index(seen, float, seen->len / TAIL_SHARE),
                  g_array_index(seen, float, seen->len - 1 - seen->len / TAIL_SHARE)};
    float usual = bulk.high <= 1 ? 1 : 255;
    bool fills_usual = bulk.low >= 0 && bulk.high <= usual && bulk.high - bulk.low >= usual / 2;
    return fills_usual || bulk.low == bulk.high ? (Range){0, usual} : bulk;
}

void cf_convert_floats(void *levels, size_t pixels, int channels) {
    Range range = full_scale(levels, pixels, channels);
    for (size_t i = 0; i < pixels * channels; i++) {
        float value = ((const float *)levels)[i];
        bool is_alpha = channels % 2 == 0 && (int)(i % channels) == channels - 1;
        float share = is_alpha ? value : (value - range.low) / (range.high - range.low);
        uint16_t level = lrintf(G_MAXUINT16 * fminf(fmaxf(share, 0), 1)); /* NaN becomes 0 */
        memcpy((uint16_t *)levels + i, &level, sizeof level);
    }
}
