/* An encoded picture, decoded on demand and only at the scale needed. Sizes and coordinates are
 * those of the upright picture at full size. A picture never changes what it shows: a correction
 * gives another picture, which shares its pixels. One thread at a time uses all that share them.
 * The caller owns a picture or bytes that it gets. */
#pragma once

#include "core/runtime/base/deadline.h"
#include "core/runtime/image/image.h"

typedef struct CfPicture CfPicture;

enum {
    CF_PICTURE_MAX_PIXELS = 120000000, /* above a 108-megapixel phone photo */
    CF_PICTURE_MAX_SIDE = 32768,
    CF_PICTURE_MAX_FILE = 512 << 20,
};

/* Reads the header and applies the limits. Keeps a reference to `bytes`. */
CfPicture *cf_picture_open(GBytes *bytes, GError **error);
/* The same with a pixel limit other than CF_PICTURE_MAX_PIXELS. */
CfPicture *cf_picture_open_within(GBytes *bytes, size_t max_pixels, GError **error);
/* The same, where no wait for a loader outlasts `deadline`, now or when it is decoded. */
CfPicture *cf_picture_open_until(GBytes *bytes, size_t max_pixels, CfDeadline deadline,
                                 GError **error);
CfPicture *cf_picture_read(const char *path, GError **error);
/* A picture of pixels that are already decoded; it takes them over. */
CfPicture *cf_picture_from_image(CfImage image);
void cf_picture_free(CfPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfPicture, cf_picture_free)

int cf_picture_width(const CfPicture *picture);
int cf_picture_height(const CfPicture *picture);
/* Its pages or frames, of which only the first is read. */
int cf_picture_pages(const CfPicture *picture);

/* The most bytes that decoding and warping may take, besides the encoded picture itself. */
size_t cf_picture_memory(const CfPicture *picture);

/* Fills `out`, of any size and either channel count, with the part of the picture that
 * `to_picture` lays it on. Shrinking does not alias, and the border is repeated outwards. */
bool cf_picture_warp(CfPicture *picture, CfSimilarity to_picture, CfImage *out, GError **error);

/* The finest step that a warp can take without decoding the picture again. */
float cf_picture_decoded_step(const CfPicture *picture);

typedef enum {
    CF_AS_IT_IS = 0,
    CF_SQUARE_PIXELS = 1, /* the coarser axis is enlarged, if the file states two resolutions */
    CF_ONE_FIELD = 2,     /* only the even rows of the file are read */
    CF_NO_COLOUR = 4,
} CfCorrections;

/* The picture with these corrections, besides any that it has. */
CfPicture *cf_picture_corrected(const CfPicture *picture, CfCorrections corrections);

/* The width and height in this picture of one pixel of its file. */
CfPoint cf_picture_pixel(const CfPicture *picture);

/* A picture with the size and coordinates of `under`, which shows `image` where `to_picture` lays
 * it. It takes the image over. */
CfPicture *cf_picture_laid_on(const CfPicture *under, CfImage image, CfSimilarity to_picture);

/* How many pixels of such images and of a field cf_picture_memory() allows for. */
size_t cf_picture_room(const CfPicture *picture);

/* A JPEG that lacks its last few rows is read. Once it has been warped, this refuses a face whose
 * box, between these corners, reaches into those rows. */
bool cf_picture_check_intact(const CfPicture *picture, CfPoint corner, CfPoint opposite,
                             GError **error);

GBytes *cf_image_encode_jpeg(const CfImage *image, int quality, GError **error);
