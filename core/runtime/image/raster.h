/* A decoded picture, kept in the planes and colours that its decoder gives. Only the pixels that
 * a warp puts out are converted. */
#pragma once

#include "core/runtime/image/plane.h"

typedef enum { CF_GREY, CF_RGB, CF_YCBCR } CfColours;

typedef struct {
    CfColours colours;
    CfPlane *planes[3];
    int lost_rows; /* at the bottom of the picture as stored, if its file ends early */
} CfRaster;

/* Gives an empty raster the planes for pixels that are grey, grey and alpha, RGB or RGBA, as
 * `channels` says. */
bool cf_raster_allocate(CfRaster *raster, int width, int height, int channels, GError **error);
void cf_raster_clear(CfRaster *raster);

/* Stores one row of such pixels. Transparency is laid on white. */
void cf_raster_set_row(CfRaster *raster, int y, const uint8_t *pixels, int channels);

/* Contiguous rows of such pixels, with 8 or 16 bits a value in this machine's byte order. */
typedef struct {
    int width, height, channels, bits;
    const void *data;
} CfPixelRows;

/* Allocates and stores all rows. 16-bit values that use a narrow range are stretched. */
bool cf_raster_fill(CfRaster *raster, CfPixelRows rows, GError **error);

/* The same, for values that `next` writes a row of `size` bytes at a time, from the top. */
typedef bool CfRowReader(void *source, void *row, size_t size, GError **error);
bool cf_raster_read(CfRaster *raster, CfPixelRows layout, CfRowReader *next, void *source,
                    GError **error);

/* Fills an empty raster with the even rows of one that was decoded at full size. */
bool cf_raster_take_field(const CfRaster *frame, CfRaster *field, GError **error);

/* If `is_grey`, each of the output's channels gets the luma. */
bool cf_raster_warp(CfRaster *raster, CfAffine to_stored, bool is_grey, CfImage *out,
                    GError **error);

#define cf_fail_decoding_memory(error)                                                             \
    cf_fail(error, CF_ERROR_NO_MEMORY, "there is not enough memory to decode the picture")
