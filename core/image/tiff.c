/* TIFF: the first page. Grey and RGB samples are read as they are, to keep all 16 bits; libtiff
 * converts the other kinds to 8-bit RGBA. */
#include "core/image/format.h"

#include <pthread.h>
#include <string.h>
#include <tiffio.h>

/* A tile may overhang a small picture, but must not multiply the memory of a large one. */
enum { FREE_TILE_PIXELS = 1024 * 1024, MAX_SAMPLES = 5 };

typedef struct {
    const CfEncoded *encoded;
    size_t offset;
    TIFF *tiff;
    uint32_t width, height, block_width, block_height; /* a block is a tile or a strip */
    int bits, channels;
} Reader;

static void close_reader(Reader *reader) {
    g_clear_pointer(&reader->tiff, TIFFClose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, close_reader)

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t count) {
    Reader *reader = handle;
    return cf_encoded_read(reader->encoded, &reader->offset, out, count);
}

static toff_t file_size(thandle_t handle) {
    return ((Reader *)handle)->encoded->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    Reader *reader = handle;
    size_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reader->offset : file_size(handle);
    return reader->offset = base + offset;
}

static int map_file(thandle_t handle, void **data, toff_t *size) {
    *data = (void *)((Reader *)handle)->encoded->data;
    *size = file_size(handle);
    return 1;
}

static int close_nothing(G_GNUC_UNUSED thandle_t handle) {
    return 0;
}

static void silence_libtiff(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
}

static int short_field(const Reader *reader, ttag_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(reader->tiff, tag, &value);
    return value;
}

static uint32_t long_field(const Reader *reader, ttag_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(reader->tiff, tag, &value);
    return value;
}

static bool open_reader(Reader *reader, GError **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_libtiff);
    reader->tiff = TIFFClientOpen("picture", "r", reader, read_bytes, read_bytes, seek,
                                  close_nothing, file_size, map_file, NULL);
    if (!reader->tiff)
        return cf_fail_damaged(error, reader->encoded, "its directory cannot be read");
    reader->width = long_field(reader, TIFFTAG_IMAGEWIDTH);
    reader->height = long_field(reader, TIFFTAG_IMAGELENGTH);
    reader->bits = short_field(reader, TIFFTAG_BITSPERSAMPLE);
    reader->channels = short_field(reader, TIFFTAG_SAMPLESPERPIXEL);
    bool tiled = TIFFIsTiled(reader->tiff);
    reader->block_width = tiled ? long_field(reader, TIFFTAG_TILEWIDTH) : reader->width;
    reader->block_height = tiled ? long_field(reader, TIFFTAG_TILELENGTH)
                                 : MIN(long_field(reader, TIFFTAG_ROWSPERSTRIP), reader->height);
    uint64_t block = (uint64_t)reader->block_width * reader->block_height;
    if (block == 0 || block > MAX(FREE_TILE_PIXELS, (uint64_t)reader->width * reader->height))
        return cf_fail_damaged(error, reader->encoded, "its tiles do not fit its size");
    return true;
}

static bool has_premultiplied_alpha(const Reader *reader) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetFieldDefaulted(reader->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
}

static bool is_negative(const Reader *reader) {
    return reader->channels == 1 &&
           short_field(reader, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE;
}

static bool has_plain_samples(const Reader *reader) {
    int photometric =
        is_negative(reader) ? PHOTOMETRIC_MINISBLACK : short_field(reader, TIFFTAG_PHOTOMETRIC);
    bool interleaved = short_field(reader, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
    return (reader->bits == 8 || reader->bits == 16) && reader->channels <= 4 &&
           photometric == (reader->channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB) &&
           (interleaved || reader->channels == 1) && !has_premultiplied_alpha(reader);
}

/* TIFFRGBAImageOK() passes kinds that libtiff then has no converter for, such as 16-bit CMYK. */
static bool can_convert(const Reader *reader) {
    char cause[1024];
    TIFFRGBAImage converter;
    if (!TIFFRGBAImageOK(reader->tiff, cause) ||
        !TIFFRGBAImageBegin(&converter, reader->tiff, true, cause))
        return false;
    TIFFRGBAImageEnd(&converter);
    return true;
}

static const char *unsupported_kind(const Reader *reader) {
    if (long_field(reader, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE)
        return "camera raw, or a TIFF that starts with a preview,";
    if (reader->bits > 16 || short_field(reader, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP)
        return "TIFF with floating-point or 32-bit samples";
    if (!TIFFIsCODECConfigured(short_field(reader, TIFFTAG_COMPRESSION)))
        return "this TIFF's compression";
    if (reader->channels > MAX_SAMPLES || !(has_plain_samples(reader) || can_convert(reader)))
        return "this TIFF's depth or colour space";
    return NULL;
}

static bool read_header(CfEncoded *encoded, GError **error) {
    g_auto(Reader) reader = {.encoded = encoded};
    if (!open_reader(&reader, error))
        return false;
    const char *kind = unsupported_kind(&reader);
    if (kind)
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "%s is not supported: save the picture as PNG or JPEG", kind);
    int orientation = short_field(&reader, TIFFTAG_ORIENTATION);
    int stored = (reader.channels * reader.bits + 7) / 8;
    encoded->width = reader.width;
    encoded->height = reader.height;
    encoded->orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
    encoded->bytes_per_pixel = stored + MAX(stored, 4) + 3; /* a block, the samples, the planes */
    return true;
}

static bool read_block(Reader *reader, uint32_t x, uint32_t y, uint8_t *block, uint8_t *samples) {
    TIFF *tiff = reader->tiff;
    size_t pixel = reader->channels * reader->bits / 8, length = pixel * reader->block_width;
    uint32_t rows = MIN(reader->block_height, reader->height - y);
    if (!TIFFIsTiled(tiff))
        return TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, 0), samples + y * length,
                                    rows * length) == (tmsize_t)(rows * length);
    if (TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, 0), block,
                            reader->block_height * length) < (tmsize_t)(rows * length))
        return false;
    for (size_t row = 0; row < rows; row++)
        memcpy(samples + ((y + row) * reader->width + x) * pixel, block + row * length,
               MIN(reader->block_width, reader->width - x) * pixel);
    return true;
}

static bool read_plain(Reader *reader, void *samples) {
    size_t count = (size_t)reader->width * reader->height * reader->channels;
    g_autofree uint8_t *block = g_try_malloc_n((size_t)reader->block_width * reader->block_height,
                                               reader->channels * reader->bits / 8);
    for (uint32_t y = 0; y < reader->height; y += reader->block_height)
        for (uint32_t x = 0; x < reader->width; x += reader->block_width)
            if (!block || !read_block(reader, x, y, block, samples))
                return false;
    if (reader->bits == 16 && short_field(reader, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)samples)[i] ^= 0x8000;
    for (size_t i = 0, bytes = is_negative(reader) ? count * reader->bits / 8 : 0; i < bytes; i++)
        ((uint8_t *)samples)[i] ^= 0xff;
    return true;
}

/* Asking for the stored orientation keeps libtiff from flipping. Its alpha is premultiplied. */
static bool read_converted(Reader *reader, uint32_t *pixels) {
    if (!TIFFReadRGBAImageOriented(reader->tiff, reader->width, reader->height, pixels,
                                   reader->encoded->orientation, true))
        return false;
    for (size_t i = 0; i < (size_t)reader->width * reader->height; i++) {
        uint32_t pixel = pixels[i], white = 255 - TIFFGetA(pixel);
        uint8_t opaque[] = {MIN(TIFFGetR(pixel) + white, 255), MIN(TIFFGetG(pixel) + white, 255),
                            MIN(TIFFGetB(pixel) + white, 255), 255};
        memcpy(pixels + i, opaque, sizeof opaque);
    }
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    g_auto(Reader) reader = {.encoded = encoded};
    if (!open_reader(&reader, error))
        return false;
    bool plain = has_plain_samples(&reader);
    int channels = plain ? reader.channels : 4, bits = plain ? reader.bits : 8;
    g_autofree void *data = g_try_malloc0_n(encoded->width * encoded->height, channels * bits / 8);
    if (!data)
        return cf_fail_decoding_memory(error);
    if (!(plain ? read_plain(&reader, data) : read_converted(&reader, data)))
        return cf_fail_damaged(error, encoded, "its pixels cannot be read");
    return cf_raster_fill(raster, (CfSamples){reader.width, reader.height, channels, bits, data},
                          error);
}

const CfDecoder cf_tiff_decoder = {read_header, decode, .shrinks = false};
