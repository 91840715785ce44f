/* PNG through libpng, a row at a time where the file allows it. */
#include "core/runtime/image/format.h"

#include <png.h>

typedef struct {
    CfEncoded encoded;
    size_t offset;
    png_structp png;
    png_infop info;
    uint8_t *samples;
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
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
#ifdef PNG_IGNORE_ADLER32 /* which later releases of libpng leave out by default */
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON); /* each chunk has a CRC as well */
#endif
    png_read_info(png, reader->info);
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
    g_free(reader->samples);
    return done;
}

/* Interlacing and the stretching of 16-bit contrast each need all the samples at once. */
static bool is_read_whole(const Reader *reader) {
    return png_get_bit_depth(reader->png, reader->info) == 16 ||
           png_get_interlace_type(reader->png, reader->info) != PNG_INTERLACE_NONE;
}

static bool describe(Reader *reader) {
    CfEncoded *encoded = &reader->encoded;
    encoded->width = png_get_image_width(reader->png, reader->info);
    encoded->height = png_get_image_height(reader->png, reader->info);
    encoded->bytes_per_pixel = is_read_whole(reader) ? 11 : 3;
    png_bytep exif = NULL;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(reader->png, reader->info, &size, &exif))
        encoded->orientation = cf_exif_orientation(exif, size);
    return true;
}

static bool read_by_rows(Reader *reader, CfSamples layout) {
    if (!cf_raster_allocate(reader->raster, layout.width, layout.height, layout.channels,
                            reader->error))
        return false;
    for (int y = 0; y < layout.height; y++) {
        png_read_row(reader->png, reader->samples, NULL);
        cf_raster_set_row(reader->raster, y, reader->samples, layout.channels);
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
    reader->samples = g_try_malloc_n(is_read_whole(reader) ? height : 1, length);
    if (!reader->samples)
        return cf_fail_decoding_memory(reader->error);
    CfSamples samples = {reader->encoded.width, height, png_get_channels(png, info),
                         png_get_bit_depth(png, info), reader->samples};
    if (!is_read_whole(reader))
        return read_by_rows(reader, samples);
    for (int row = 0; row < passes * height; row++)
        png_read_row(png, reader->samples + row % height * length, NULL);
    return cf_raster_fill(reader->raster, samples, reader->error);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader = {.encoded = *encoded, .error = error};
    bool done = with_reader(&reader, describe);
    *encoded = reader.encoded;
    return done;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    return with_reader(&(Reader){.encoded = *encoded, .raster = raster, .error = error},
                       read_pixels);
}

const CfDecoder cf_png_decoder = {read_header, decode, .shrinks = false};
