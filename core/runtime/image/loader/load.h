/* From a file to grey or RGB levels, through libvips. One thread calls these. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/image/loader/protocol.h"

#include <vips/vips.h>

/* Only some releases of libvips define these for its own type names. */
typedef VipsImage OwnedImage;
typedef VipsSource OwnedSource;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnedImage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnedSource, g_object_unref)

/* Opens all that the codecs will need. */
bool cf_load_start(void);

/* Describes the first page and, unless `pixels` is NULL, decodes it. The caller frees *pixels. */
bool cf_load(int file, CfLoaderFormat format, CfLoaderReply *reply, void **pixels, GError **error);

/* The first page of a TIFF that is not a preview, without extra levels other than alpha. NULL
 * with `error` unset leaves the cause in libvips's error buffer. The caller owns the image. */
VipsImage *cf_load_tiff(int file, VipsSource *source, bool wants_pixels, GError **error);

/* Rewrites levels in place as the reply describes them, from CMYK or from floating point. */
void cf_convert_inks(void *levels, size_t pixels, int channels, int bits);
void cf_convert_floats(void *levels, size_t pixels, int channels);
