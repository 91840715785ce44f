/* BMP. Leptonica reads those with a palette or 24 bits; it has no colour masks or transparency, so
 * stb_image reads those with 16 or 32 bits. */
#include "core/image/format.h"

#include <stb_image.h>

enum { PLAIN = 0, COLOUR_MASKS = 3, LEAST_INFO_SIZE = 40 };

/* In the file's order, which is little-endian. */
typedef struct {
    uint32_t pixels_at, info_size;
    int32_t width, height;
    uint16_t planes, bits;
    uint32_t compression;
} Header;

static bool copy_header(const CfEncoded *encoded, Header *header) {
    return cf_encoded_read(encoded, &(size_t){10}, header, sizeof *header) == sizeof *header;
}

static bool has_word_pixels(const Header *header) {
    return GUINT16_FROM_LE(header->bits) == 16 || GUINT16_FROM_LE(header->bits) == 32;
}

/* Leptonica would decode the whole file to tell its size. */
static bool read_header(CfEncoded *encoded, GError **error) {
    Header header;
    if (!copy_header(encoded, &header))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    uint32_t compression = GUINT32_FROM_LE(header.compression);
    if (GUINT32_FROM_LE(header.info_size) < LEAST_INFO_SIZE ||
        (compression != PLAIN && !(compression == COLOUR_MASKS && has_word_pixels(&header))))
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "compressed and OS/2 BMP are not supported: save the picture as PNG, JPEG "
                       "or 24-bit BMP");
    encoded->width = GINT32_FROM_LE(header.width);
    encoded->height = ABS((int64_t)GINT32_FROM_LE(header.height));
    encoded->bytes_per_pixel = 11;
    return true;
}

static bool decode_words(const CfEncoded *encoded, const Header *header, CfRaster *raster,
                         GError **error) {
    /* stb_image would make up the missing rows. */
    size_t row = (encoded->width * GUINT16_FROM_LE(header->bits) + 31) / 32 * 4;
    if (encoded->size < GUINT32_FROM_LE(header->pixels_at) + row * encoded->height)
        return cf_fail_damaged(error, encoded, "the file ends early");
    CfSamples samples = {.channels = 4, .bits = 8};
    uint8_t *pixels = stbi_load_from_memory(encoded->data, (int)MIN(encoded->size, G_MAXINT),
                                            &samples.width, &samples.height, NULL, 4);
    if (!pixels)
        return cf_fail_damaged(error, encoded, "its pixels cannot be read");
    samples.data = pixels;
    bool done = cf_raster_fill(raster, samples, error);
    stbi_image_free(pixels);
    return done;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Header header;
    return copy_header(encoded, &header) && has_word_pixels(&header)
               ? decode_words(encoded, &header, raster, error)
               : cf_leptonica_decode(encoded, raster, error);
}

const CfDecoder cf_bmp_decoder = {read_header, decode, .shrinks = false};
