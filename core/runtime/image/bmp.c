/* BMP, of Windows and OS/2. libvips would hand it to ImageMagick, which is never enabled. */
#include "core/runtime/image/format.h"

#include <string.h>

enum { PLAIN, RUNS_8, RUNS_4, MASKS, ALPHA_MASKS = 6 };                       /* the compressions */
enum { FILE_HEADER = 14, OS2_INFO = 12, WINDOWS_INFO = 40, ALPHA_INFO = 56 }; /* sizes */
enum { END_OF_ROW, END_OF_PICTURE, JUMP }; /* the escapes among runs */

typedef struct {
    const CfEncoded *encoded;
    int64_t width, height;
    bool is_top_down;
    uint32_t pixels_at, info_size, bits, compression;
    uint32_t masks[4]; /* red, green, blue and alpha */
    uint8_t palette[256][4];
    size_t stride;
    const uint8_t *rows; /* as stored, or one index a byte once runs are expanded */
    int y;               /* the next to read, from the top */
} Reader;

/* Little-endian; bytes past the end of the file count as 0. */
static uint32_t number_at(const Reader *reader, size_t offset, size_t size) {
    uint32_t value = 0;
    cf_encoded_read(reader->encoded, &offset, &value, size);
    return GUINT32_FROM_LE(value);
}

static bool is_known_kind(const Reader *reader) {
    uint32_t bits = reader->bits, compression = reader->compression;
    if (compression == MASKS || compression == ALPHA_MASKS)
        return bits == 16 || bits == 32;
    if (compression == RUNS_8 || compression == RUNS_4)
        return bits == (compression == RUNS_8 ? 8 : 4);
    return compression == PLAIN && (bits == 24 || (bits && bits <= 32 && !(bits & (bits - 1))));
}

static bool parse_header(Reader *reader, GError **error) {
    reader->pixels_at = number_at(reader, 10, 4);
    reader->info_size = number_at(reader, 14, 4);
    if (reader->info_size < OS2_INFO ||
        reader->encoded->size < (size_t)FILE_HEADER + reader->info_size)
        return cf_fail_damaged(error, reader->encoded, "its header cannot be read");
    size_t field = reader->info_size == OS2_INFO ? 2 : 4;
    int64_t height = (int32_t)number_at(reader, 18 + field, field);
    reader->width = (int32_t)number_at(reader, 18, field);
    reader->height = ABS(height);
    reader->is_top_down = height < 0;
    reader->bits = number_at(reader, 20 + 2 * field, 2);
    reader->compression = reader->info_size >= 20 ? number_at(reader, 30, 4) : PLAIN;
    reader->stride = (reader->width * reader->bits + 31) / 32 * 4;
    return is_known_kind(reader) ||
           cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                   "BMP of %u bits with compression %u is not supported: save the picture as PNG "
                   "or JPEG",
                   reader->bits, reader->compression);
}

static void read_colours(Reader *reader) {
    static const uint32_t five_bits[4] = {0x7c00, 0x3e0, 0x1f},
                          eight_bits[4] = {0xff0000, 0xff00, 0xff, 0xff000000};
    memcpy(reader->masks, reader->bits == 16 ? five_bits : eight_bits, sizeof reader->masks);
    bool has_alpha = reader->compression == ALPHA_MASKS || reader->info_size >= ALPHA_INFO;
    for (int i = 0; reader->compression >= MASKS && i < 4; i++)
        reader->masks[i] =
            i < 3 || has_alpha ? number_at(reader, FILE_HEADER + WINDOWS_INFO + 4 * i, 4) : 0;
    size_t entry = reader->info_size == OS2_INFO ? 3 : 4;
    for (size_t i = 0; reader->bits <= 8 && i < 1U << reader->bits; i++) {
        uint32_t colour = number_at(reader, FILE_HEADER + reader->info_size + i * entry, 3);
        memcpy(reader->palette[i], (uint8_t[]){colour >> 16, colour >> 8, colour, 255}, 4);
    }
}

/* Writes `count` indices from `data`, which advances by `step` bytes: 0 for a run. */
static void put_indices(const Reader *reader, const uint8_t *data, int step, int count, int64_t x,
                        uint8_t *row) {
    for (int i = 0; i < count && x + i < reader->width; i++)
        row[x + i] =
            reader->bits == 8 ? data[i * step] : data[i / 2 * step] >> (i % 2 ? 0 : 4) & 15;
}

/* False if the file ends before the picture does. */
static bool expand_runs(const Reader *reader, uint8_t *indices) {
    size_t at = reader->pixels_at, size = reader->encoded->size;
    const uint8_t *data = reader->encoded->data;
    for (int64_t x = 0, y = 0; y < reader->height;) {
        if (at + 2 > size)
            return y == reader->height - 1 && x >= reader->width;
        int count = data[at], code = data[at + 1];
        size_t extra = count || code < JUMP ? 0
                       : code == JUMP       ? 2
                                            : (code * reader->bits + 15) / 16 * 2;
        if (at + 2 + extra > size)
            return false;
        if (count || code > JUMP) {
            put_indices(reader, data + at + (count ? 1 : 2), !count, count ? count : code, x,
                        indices + y * reader->width);
            x += count ? count : code;
        } else if (code == JUMP) {
            x += data[at + 2];
            y += data[at + 3];
        } else {
            x = 0;
            y = code == END_OF_ROW ? y + 1 : reader->height;
        }
        at += 2 + extra;
    }
    return true;
}

static uint32_t word_at(const uint8_t *row, int64_t x, uint32_t bits) {
    const uint8_t *at = row + x * (bits / 8);
    return at[0] | at[1] << 8 | (bits == 32 ? at[2] << 16 | (uint32_t)at[3] << 24 : 0);
}

/* Many writers leave the bits of alpha at 0, and mean an opaque picture. */
static bool uses_alpha(const Reader *reader) {
    for (int64_t y = 0; y < reader->height; y++)
        for (int64_t x = 0; x < reader->width; x++)
            if (word_at(reader->rows + y * reader->stride, x, reader->bits) & reader->masks[3])
                return true;
    return false;
}

/* The masked bits, repeated until they fill a byte. */
static uint8_t field_of(uint32_t word, uint32_t mask) {
    if (!mask)
        return 255;
    uint32_t value = (word & mask) << __builtin_clz(mask);
    for (int filled = __builtin_popcount(mask); filled < 8; filled *= 2)
        value |= value >> filled;
    return value >> 24;
}

static bool read_row(void *source, void *row, G_GNUC_UNUSED size_t size,
                     G_GNUC_UNUSED GError **error) {
    Reader *reader = source;
    int64_t y = reader->y++;
    const uint8_t *stored =
        reader->rows + (reader->is_top_down ? y : reader->height - 1 - y) * reader->stride;
    uint32_t bits = reader->bits;
    uint8_t *out = row;
    for (int64_t x = 0; x < reader->width; x++, out += 4)
        if (bits <= 8)
            memcpy(out,
                   reader->palette[stored[x * bits / 8] >> (8 - bits - x * bits % 8) &
                                   ((1 << bits) - 1)],
                   4);
        else if (bits == 24)
            memcpy(out, (uint8_t[]){stored[3 * x + 2], stored[3 * x + 1], stored[3 * x], 255}, 4);
        else
            for (int i = 0; i < 4; i++)
                out[i] = field_of(word_at(stored, x, bits), reader->masks[i]);
    return true;
}

static bool read_rows(Reader *reader, CfRaster *raster, GError **error) {
    return cf_raster_read(raster, (CfPixelRows){reader->width, reader->height, 4, 8}, read_row,
                          reader, error);
}

static bool decode_runs(Reader *reader, CfRaster *raster, GError **error) {
    g_autofree uint8_t *indices = g_try_malloc0_n(reader->height, reader->width);
    if (!indices)
        return cf_fail_decoding_memory(error);
    if (!expand_runs(reader, indices))
        return cf_fail_damaged(error, reader->encoded, "the file ends early");
    reader->rows = indices;
    reader->stride = reader->width;
    reader->bits = 8;
    return read_rows(reader, raster, error);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader = {.encoded = encoded};
    if (!parse_header(&reader, error))
        return false;
    encoded->width = reader.width;
    encoded->height = reader.height;
    encoded->bytes_per_pixel = 4;
    if (reader.info_size >= 32)
        encoded->resolution = (CfPoint){number_at(&reader, 38, 4), number_at(&reader, 42, 4)};
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Reader reader = {.encoded = encoded};
    if (!parse_header(&reader, error))
        return false;
    read_colours(&reader);
    if (reader.compression == RUNS_8 || reader.compression == RUNS_4)
        return decode_runs(&reader, raster, error);
    size_t last_row = (reader.width * reader.bits + 7) / 8; /* which may lack its padding */
    if (encoded->size < reader.pixels_at + reader.stride * (reader.height - 1) + last_row)
        return cf_fail_damaged(error, encoded, "the file ends early");
    reader.rows = encoded->data + reader.pixels_at;
    if ((reader.bits == 16 || reader.bits == 32) && !uses_alpha(&reader))
        reader.masks[3] = 0;
    return read_rows(&reader, raster, error);
}

const CfDecoder cf_bmp_decoder = {read_header, decode};
