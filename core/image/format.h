/* Picture formats, known by their content, and their decoders. */
#pragma once

#include "core/image/raster.h"

/* An encoded picture, and what its header says. */
typedef struct {
    const uint8_t *data;
    size_t size;
    const char *format_name;
    int64_t width, height; /* as stored */
    int orientation;       /* EXIF's, 1 to 8 */
    int bytes_per_pixel;   /* at the peak of decoding at full size */
} CfEncoded;

typedef struct {
    bool (*read_header)(CfEncoded *encoded, GError **error);
    /* Fills an empty raster at 1 / `shrink` of the size: 1, or if `shrinks` also 2, 4 or 8. */
    bool (*decode)(const CfEncoded *encoded, int shrink, CfRaster *raster, GError **error);
    bool shrinks;
} CfDecoder;

extern const CfDecoder cf_jpeg_decoder, cf_png_decoder, cf_webp_decoder, cf_tiff_decoder,
    cf_gif_decoder, cf_bmp_decoder, cf_pnm_decoder;

bool cf_leptonica_decode(const CfEncoded *encoded, CfRaster *raster, GError **error);

/* Sets the format's name. A format that is known but not read is named in the error. */
const CfDecoder *cf_decoder_for(CfEncoded *encoded, GError **error);

/* Copies up to `count` bytes from `*offset`, which it advances, and says how many there were. */
size_t cf_encoded_read(const CfEncoded *encoded, size_t *offset, void *out, size_t count);

/* The orientation in EXIF data, which starts with its "Exif" mark or its TIFF header; else 1. */
int cf_exif_orientation(const uint8_t *exif, size_t size);

#define cf_fail_damaged(error, encoded, cause)                                                     \
    cf_fail(error, CF_ERROR_BAD_PICTURE, "the %s picture is damaged or cut short: %s",             \
            (encoded)->format_name, cause)
