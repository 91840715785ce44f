/* Picture formats, known by their content, and their decoders. */
#pragma once

#include "core/runtime/base/deadline.h"
#include "core/runtime/image/raster.h"

typedef struct CfDecoder CfDecoder;

/* An encoded picture, and what its header says. */
typedef struct {
    const uint8_t *data;
    size_t size;
    const char *format_name;
    const CfDecoder *decoder;
    int64_t width, height; /* as stored */
    int orientation;       /* EXIF's, 1 to 8 */
    CfPoint resolution;    /* across and down as stored, in any unit; 0 if none is stated */
    int pages;             /* or frames, if it has several; only the first is read */
    /* Memory at the peak of decoding at full size: in this process, in a loader, and besides. */
    int bytes_per_pixel, loader_bytes_per_pixel;
    size_t overhead;
    CfDeadline deadline; /* of waiting for a loader */
} CfEncoded;

struct CfDecoder {
    bool (*read_header)(CfEncoded *encoded, GError **error);
    /* Fills an empty raster at 1 / `shrink` of the size: 1, or if `shrinks` also 2, 4 or 8. */
    bool (*decode)(const CfEncoded *encoded, int shrink, CfRaster *raster, GError **error);
    bool shrinks;
    int variant; /* tells apart the decoders that share their functions */
};

/* Cameras send these many times a second, so they are decoded in this process. */
extern const CfDecoder cf_jpeg_decoder, cf_png_decoder, cf_bmp_decoder, cf_pnm_decoder;
/* libvips decodes these, in another: see loader/main.c. */
extern const CfDecoder cf_tiff_decoder, cf_webp_decoder, cf_gif_decoder, cf_heif_decoder,
    cf_jpeg_2000_decoder, cf_pdf_decoder;

/* Sets the format's name and decoder. A format that is known but not read is named in the error. */
bool cf_format_identify(CfEncoded *encoded, GError **error);

/* Copies up to `count` bytes from `*offset`, which it advances, and says how many there were. */
size_t cf_encoded_read(const CfEncoded *encoded, size_t *offset, void *out, size_t count);

/* The orientation in EXIF data, which starts with its "Exif" mark or its TIFF header; else 1. */
int cf_exif_orientation(const uint8_t *exif, size_t size);

#define cf_fail_damaged(error, encoded, cause)                                                     \
    cf_fail(error, CF_ERROR_BAD_PICTURE, "the %s picture is damaged or cut short: %s",             \
            (encoded)->format_name, cause)
