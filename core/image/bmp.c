/* Windows BMP: 1, 4 or 8 bits with a palette, plain or run-length coded; or 16, 24 or 32 bits with
 * colour masks. */
#include "core/image/format.h"

#include <stdlib.h>
#include <string.h>

enum { PLAIN, RUNS_8, RUNS_4, MASKS };
enum { FILE_HEADER = 14, INFO_HEADER = 40, INFO_WITH_ALPHA = 56 };

typedef struct {
    const CfEncoded *file;
    int64_t width, height;
    bool top_down;
    size_t start, palette;
    uint32_t bits, compression, masks[4];
} Bitmap;

/* A little-endian number; zero past the end of the file. */
static uint32_t number_at(const CfEncoded *file, size_t offset, size_t size) {
    uint32_t value = 0;
    cf_encoded_read(file, &offset, &value, size);
    return GUINT32_FROM_LE(value);
}

static Bitmap describe(const CfEncoded *file) {
    int64_t height = (int32_t)number_at(file, 22, 4);
    size_t info_size = number_at(file, FILE_HEADER, 4);
    Bitmap bitmap = {.file = file,
                     .width = (int32_t)number_at(file, 18, 4),
                     .height = llabs(height),
                     .top_down = height < 0,
                     .start = number_at(file, 10, 4),
                     .palette = FILE_HEADER + info_size,
                     .bits = number_at(file, 28, 2),
                     .compression = number_at(file, 30, 4),
                     .masks = {0xff0000, 0xff00, 0xff}};
    if (bitmap.bits == 16)
        memcpy(bitmap.masks, (uint32_t[]){0x7c00, 0x3e0, 0x1f}, 3 * sizeof(uint32_t));
    for (int i = 0; bitmap.compression == MASKS && i < (info_size >= INFO_WITH_ALPHA ? 4 : 3); i++)
        bitmap.masks[i] = number_at(file, FILE_HEADER + INFO_HEADER + 4 * i, 4);
    return bitmap;
}

static bool is_known_layout(const Bitmap *bitmap) {
    uint32_t bits = bitmap->bits, compression = bitmap->compression;
    if (bitmap->palette < FILE_HEADER + INFO_HEADER)
        return false;
    if (bits == 16 || bits == 24 || bits == 32)
        return compression == PLAIN || compression == MASKS;
    return (bits == 8 && compression == RUNS_8) || (bits == 4 && compression == RUNS_4) ||
           (compression == PLAIN && (bits == 1 || bits == 4 || bits == 8));
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Bitmap bitmap = describe(encoded);
    if (encoded->size <= MAX(bitmap.start, bitmap.palette))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    if (!is_known_layout(&bitmap))
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "this kind of BMP is not supported: save the picture as PNG or JPEG");
    encoded->width = bitmap.width;
    encoded->height = bitmap.height;
    encoded->orientation = bitmap.top_down ? 1 : 4;
    encoded->bytes_per_pixel = 7;
    return true;
}

static void put_indexed(const Bitmap *bitmap, const uint8_t *indices, size_t i, uint8_t *rgba) {
    size_t bit = i * bitmap->bits;
    unsigned index = indices[bit / 8] >> (8 - bitmap->bits - bit % 8) & ((1u << bitmap->bits) - 1);
    uint32_t colour = number_at(bitmap->file, bitmap->palette + 4 * index, 4);
    memcpy(rgba, (uint8_t[]){colour >> 16, colour >> 8, colour, 255}, 4);
}

static void put_masked(const Bitmap *bitmap, const uint8_t *bytes, uint8_t *rgba) {
    uint32_t pixel = 0;
    for (unsigned i = 0; i < bitmap->bits / 8; i++)
        pixel |= (uint32_t)bytes[i] << 8 * i;
    for (int i = 0; i < 4; i++) {
        uint32_t mask = bitmap->masks[i];
        rgba[i] = mask ? 255.f * (pixel & mask) / mask + 0.5f : 255;
    }
}

static bool read_rows(const Bitmap *bitmap, uint8_t *rgba) {
    size_t stride = (bitmap->width * bitmap->bits + 31) / 32 * 4;
    if (bitmap->file->size - bitmap->start < stride * bitmap->height)
        return false;
    for (int y = 0; y < bitmap->height; y++) {
        const uint8_t *row = bitmap->file->data + bitmap->start + y * stride;
        for (int x = 0; x < bitmap->width; x++, rgba += 4)
            if (bitmap->bits <= 8)
                put_indexed(bitmap, row, x, rgba);
            else if (bitmap->bits == 24)
                memcpy(rgba, (uint8_t[]){row[3 * x + 2], row[3 * x + 1], row[3 * x], 255}, 4);
            else
                put_masked(bitmap, row + x * bitmap->bits / 8, rgba);
    }
    return true;
}

/* Pairs of a count and a value. With a count of 0 the value ends the row (0) or the picture (1),
 * moves by the next pair (2), or counts literal pixels. */
static bool read_runs(const Bitmap *bitmap, uint8_t *rgba) {
    const uint8_t *next = bitmap->file->data + bitmap->start;
    const uint8_t *end = bitmap->file->data + bitmap->file->size;
    for (int64_t x = 0, y = 0; y < bitmap->height;) {
        if (end - next < 2)
            return false;
        int repeats = next[0], code = repeats ? -1 : next[1], literals = code > 2 ? code : 0;
        int size = 2 + (code == 2 ? 2 : (literals * bitmap->bits + 15) / 16 * 2);
        if (code == 1 || end - next < size)
            return code == 1;
        for (int i = 0; i < repeats + literals && x < bitmap->width; i++, x++)
            put_indexed(bitmap, next + (repeats ? 1 : 2),
                        repeats ? i % (8 / bitmap->bits) : (unsigned)i,
                        rgba + 4 * (y * bitmap->width + x));
        x = code == 0 ? 0 : x + (code == 2 ? next[2] : 0);
        y += code == 2 ? next[3] : code == 0;
        next += size;
    }
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Bitmap bitmap = describe(encoded);
    g_autofree uint8_t *rgba = g_try_malloc0_n(bitmap.width * bitmap.height, 4);
    if (!rgba)
        return cf_fail_decoding_memory(error);
    bool runs = bitmap.compression == RUNS_8 || bitmap.compression == RUNS_4;
    if (!(runs ? read_runs(&bitmap, rgba) : read_rows(&bitmap, rgba)))
        return cf_fail_damaged(error, encoded, "the file ends early");
    return cf_raster_fill(raster, (CfSamples){bitmap.width, bitmap.height, 4, 8, rgba}, error);
}

const CfDecoder cf_bmp_decoder = {read_header, decode, .shrinks = false};
