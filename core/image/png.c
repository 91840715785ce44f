/* PNG. libpng reads every kind. Plain 8-bit files, which scans and camera frames are, take a
 * faster way through libdeflate, and go to libpng only if anything is amiss. */
#include "core/image/format.h"
#include "core/image/png_filter.h"

#include <libdeflate.h>
#include <png.h>
#include <string.h>

enum { SIGNATURE_SIZE = 8, CHUNK_FRAME = 12, HEADER_SIZE = 13 };

typedef struct {
    const uint8_t *data; /* the type is in the four bytes before */
    size_t size;
} Chunk;

/* The next whole chunk of this type, from `*offset` on. */
static bool next_chunk(const CfEncoded *encoded, const char *type, size_t *offset, Chunk *chunk) {
    while (encoded->size - *offset >= CHUNK_FRAME) {
        const uint8_t *start = encoded->data + *offset;
        *chunk = (Chunk){start + 8, png_get_uint_32(start)};
        if (chunk->size > encoded->size - *offset - CHUNK_FRAME)
            return false;
        *offset += CHUNK_FRAME + chunk->size;
        if (memcmp(start + 4, type, 4) == 0)
            return true;
    }
    return false;
}

static bool find_chunk(const CfEncoded *encoded, const char *type, Chunk *chunk) {
    return next_chunk(encoded, type, &(size_t){SIGNATURE_SIZE}, chunk);
}

typedef struct {
    int64_t width, height;
    int bits, channels;
    bool plain;
} Header;

static bool parse_header(const CfEncoded *encoded, Header *header) {
    static const int channels[] = {[PNG_COLOR_TYPE_GRAY] = 1,
                                   [PNG_COLOR_TYPE_GA] = 2,
                                   [PNG_COLOR_TYPE_RGB] = 3,
                                   [PNG_COLOR_TYPE_RGBA] = 4};
    Chunk chunk, transparency;
    if (!find_chunk(encoded, "IHDR", &chunk) || chunk.size != HEADER_SIZE)
        return false;
    unsigned bits = chunk.data[8], type = chunk.data[9], interlace = chunk.data[12];
    bool direct = type < G_N_ELEMENTS(channels) && channels[type] &&
                  !find_chunk(encoded, "tRNS", &transparency);
    *header = (Header){png_get_uint_32(chunk.data), png_get_uint_32(chunk.data + 4), bits,
                       direct ? channels[type] : 4, direct && bits == 8 && !interlace};
    return libdeflate_crc32(0, chunk.data - 4, 4 + HEADER_SIZE) ==
           png_get_uint_32(chunk.data + HEADER_SIZE);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Header header;
    Chunk exif;
    if (!parse_header(encoded, &header))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    encoded->width = header.width;
    encoded->height = header.height;
    encoded->bytes_per_pixel = header.channels * (header.bits == 16 ? 3 : 2);
    if (find_chunk(encoded, "eXIf", &exif))
        encoded->orientation = cf_exif_orientation(exif.data, exif.size);
    return true;
}

static bool inflate_rows(const CfEncoded *encoded, uint8_t *rows, size_t size) {
    g_autofree uint8_t *stream = g_try_malloc(encoded->size);
    size_t offset = SIGNATURE_SIZE, length = 0;
    for (Chunk chunk; stream && next_chunk(encoded, "IDAT", &offset, &chunk); length += chunk.size)
        memcpy(stream + length, chunk.data, chunk.size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = stream && inflater &&
                libdeflate_zlib_decompress(inflater, stream, length, rows, size, NULL) ==
                    LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static bool decode_plain(const CfEncoded *encoded, Header header, CfRaster *raster) {
    size_t length = header.width * header.channels, size = (1 + length) * header.height;
    g_autofree uint8_t *coded = g_try_malloc(size + CF_PNG_ROW_SLACK);
    if (!coded || !inflate_rows(encoded, coded, size) ||
        !cf_raster_allocate(raster, header.width, header.height, header.channels, NULL))
        return false;
    size_t stride = length + CF_PNG_ROW_SLACK;
    g_autofree uint8_t *two_rows = g_malloc0(2 * stride);
    for (int y = 0; y < header.height; y++) {
        const uint8_t *line = coded + y * (1 + length), *above = two_rows + (y + 1) % 2 * stride;
        uint8_t *row = two_rows + y % 2 * stride;
        if (!cf_png_unfilter(line[0], line + 1, above, length, header.channels, row))
            return false;
        cf_raster_set_row(raster, y, row, header.channels);
    }
    return true;
}

typedef struct {
    const CfEncoded *encoded;
    size_t offset;
    uint8_t *samples;
    GError **error;
} Reader;

static void read_bytes(png_structp png, png_bytep out, size_t count) {
    Reader *reader = png_get_io_ptr(png);
    if (cf_encoded_read(reader->encoded, &reader->offset, out, count) < count)
        png_error(png, "the file ends early");
}

static void give_up(png_structp png, png_const_charp cause) {
    Reader *reader = png_get_error_ptr(png);
    (void)cf_fail_damaged(reader->error, reader->encoded, cause);
    png_longjmp(png, 1);
}

static void ignore_warning(G_GNUC_UNUSED png_structp png, G_GNUC_UNUSED png_const_charp text) {
}

static bool read_samples(Reader *reader, png_structp png, png_infop info, CfRaster *raster) {
    png_set_read_fn(png, reader, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* text and profiles */
    png_read_info(png, info);
    png_set_expand(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png), height = png_get_image_height(png, info);
    png_read_update_info(png, info);
    size_t length = png_get_rowbytes(png, info);
    reader->samples = g_try_malloc_n(height, length);
    if (!reader->samples)
        return cf_fail_decoding_memory(reader->error);
    for (int row = 0; row < passes * height; row++)
        png_read_row(png, reader->samples + row % height * length, NULL);
    CfSamples samples = {png_get_image_width(png, info), height, png_get_channels(png, info),
                         png_get_bit_depth(png, info), reader->samples};
    return cf_raster_fill(raster, samples, reader->error);
}

static bool read_or_escape(Reader *reader, png_structp png, png_infop info, CfRaster *raster) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_samples(reader, png, info, raster);
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Header header;
    if (parse_header(encoded, &header) && header.plain && decode_plain(encoded, header, raster))
        return true;
    cf_raster_clear(raster);
    Reader reader = {.encoded = encoded, .error = error};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, give_up, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool done = info ? read_or_escape(&reader, png, info, raster) : cf_fail_decoding_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    g_free(reader.samples);
    return done;
}

const CfDecoder cf_png_decoder = {read_header, decode, .shrinks = false};
