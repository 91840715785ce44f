/* PNG through libpng. A large picture is read a row at a time where the file allows it. */
#include "core/runtime/image/format.h"
#include "core/runtime/image/png_inflate.h"

#include <png.h>

enum { MOST_INFLATED = 64 << 20 }; /* bytes; more than an A4 page in colour at 300 dpi */

typedef struct {
    CfEncoded encoded;
    size_t offset;
    bool is_inflated; /* `encoded` holds the copy from cf_png_inflated() */
    png_structp png;
    png_infop info;
    uint8_t *rows;
    CfRaster *raster;
    GError **error;
} Reader;

static void read_bytes(png_structp png, png_bytep out, size_t count) {
    Reader *reader = png_get_io_ptr(png);
    if (cf_encoded_read(&reader->encoded, &reader->offset, out, count) < count)
        png_error(png, "the file ends early");
}

static void give_up(png_structp png, png_const_charp cause) {
    Reader *reader = png_get_error_ptr(png);
    (void)cf_fail_damaged(reader->error, &reader->encoded, cause);
    png_longjmp(png, 1);
}

static void ignore_warning(G_GNUC_UNUSED png_structp png, G_GNUC_UNUSED png_const_charp text) {
}

/* Text and colour profiles are skipped, as they would be inflated. The size limits are ours. */
static void read_info(Reader *reader) {
    png_structp png = reader->png;
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf\0pHYs",
                                2);
#ifdef PNG_IGNORE_ADLER32 /* which later releases of libpng leave out by default */
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON); /* each chunk has a CRC as well */
#endif
    png_read_info(png, reader->info);
    if (reader->is_inflated)
        png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
}

/* libpng reports failure by a jump, which ends here. */
static bool try_work(Reader *reader, bool (*work)(Reader *)) {
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    read_info(reader);
    return work(reader);
}

static bool with_reader(Reader *reader, bool (*work)(Reader *)) {
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, give_up, ignore_warning);
    reader->info = png_create_info_struct(reader->png);
    bool done = reader->info ? try_work(reader, work) : cf_fail_decoding_memory(reader->error);
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    g_free(reader->rows);
    return done;
}

/* Interlacing and the stretching of 16-bit contrast each need all the values at once. */
static bool is_read_whole(const Reader *reader) {
    return png_get_bit_depth(reader->png, reader->info) == 16 ||
           png_get_interlace_type(reader->png, reader->info) != PNG_INTERLACE_NONE;
}

/* With no unit, FFmpeg writes the pixel's width and height here, as it does in a JPEG. */
static CfPoint stated_resolution(const Reader *reader) {
    png_uint_32 x = 0, y = 0;
    int unit = PNG_RESOLUTION_UNKNOWN;
    png_get_pHYs(reader->png, reader->info, &x, &y, &unit);
    return unit == PNG_RESOLUTION_METER ? (CfPoint){x, y} : (CfPoint){y, x};
}

/* The overhead is that of inflating in one piece: the filtered rows, and the joined chunks. */
static bool describe(Reader *reader) {
    CfEncoded *encoded = &reader->encoded;
    encoded->width = png_get_image_width(reader->png, reader->info);
    encoded->height = png_get_image_height(reader->png, reader->info);
    encoded->bytes_per_pixel = is_read_whole(reader) ? 11 : 3;
    size_t inflated = encoded->height * (1 + png_get_rowbytes(reader->png, reader->info));
    if (!is_read_whole(reader) && inflated <= MOST_INFLATED)
        encoded->overhead = inflated + encoded->size;
    encoded->resolution = stated_resolution(reader);
    png_bytep exif = NULL;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(reader->png, reader->info, &size, &exif))
        encoded->orientation = cf_exif_orientation(exif, size);
    return true;
}

static bool read_by_rows(Reader *reader, CfPixelRows layout) {
    if (!cf_raster_allocate(reader->raster, layout.width, layout.height, layout.channels,
                            reader->error))
        return false;
    for (int y = 0; y < layout.height; y++) {
        png_read_row(reader->png, reader->rows, NULL);
        cf_raster_set_row(reader->raster, y, reader->rows, layout.channels);
    }
    return true;
}

static bool read_pixels(Reader *reader) {
    png_structp png = reader->png;
    png_infop info = reader->info;
    png_set_expand(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png), height = reader->encoded.height;
    png_read_update_info(png, info);
    size_t length = png_get_rowbytes(png, info);
    reader->rows = g_try_malloc_n(is_read_whole(reader) ? height : 1, length);
    if (!reader->rows)
        return cf_fail_decoding_memory(reader->error);
    CfPixelRows layout = {reader->encoded.width, height, png_get_channels(png, info),
                          png_get_bit_depth(png, info), reader->rows};
    if (!is_read_whole(reader))
        return read_by_rows(reader, layout);
    for (int row = 0; row < passes * height; row++)
        png_read_row(png, reader->rows + row % height * length, NULL);
    return cf_raster_fill(reader->raster, layout, reader->error);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader = {.encoded = *encoded, .error = error};
    bool done = with_reader(&reader, describe);
    *encoded = reader.encoded;
    return done;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Reader reader = {.encoded = *encoded, .raster = raster, .error = error};
    g_autoptr(GBytes) copy = encoded->overhead ? cf_png_inflated(encoded->data, encoded->size,
                                                                 encoded->overhead - encoded->size)
                                               : NULL;
    reader.is_inflated = copy != NULL;
    if (copy)
        reader.encoded.data = g_bytes_get_data(copy, &reader.encoded.size);
    return with_reader(&reader, read_pixels);
}

const CfDecoder cf_png_decoder = {read_header, decode, .shrinks = false};
