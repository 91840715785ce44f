/* What libvips does not tell of a TIFF is asked of libtiff: which pages are previews, and what
 * the extra samples mean. */
#include "core/runtime/image/loader/load.h"

#include <tiffio.h>
#include <unistd.h>

enum { MOST_PREVIEWS = 8 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TIFF, TIFFCleanup)

static int short_field(TIFF *tiff, ttag_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, ttag_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static float real_field(TIFF *tiff, ttag_t tag) {
    float value = 0;
    TIFFGetField(tiff, tag, &value);
    return value;
}

static bool skip_previews(TIFF *tiff) {
    while (long_field(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE)
        if (TIFFCurrentDirectory(tiff) == MOST_PREVIEWS || !TIFFReadDirectory(tiff))
            return false;
    return short_field(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_CFA;
}

/* How many of the last samples are neither colour nor alpha, as a scanner's infrared channel. */
static int unspecified_samples(TIFF *tiff) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count - (count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED);
}

/* Some releases of libvips refuse these kinds, or take YCbCr for RGB. */
static bool needs_libtiff(TIFF *tiff) {
    if (short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        return short_field(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_JPEG;
    return TIFFIsTiled(tiff) && short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
           short_field(tiff, TIFFTAG_SAMPLESPERPIXEL) == 3;
}

/* Asking for the stored orientation keeps libtiff from flipping. */
static VipsImage *read_with_libtiff(TIFF *tiff, bool wants_pixels) {
    int orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    VipsImage *image = vips_image_new_memory();
    vips_image_init_fields(image, MIN(long_field(tiff, TIFFTAG_IMAGEWIDTH), G_MAXINT),
                           MIN(long_field(tiff, TIFFTAG_IMAGELENGTH), G_MAXINT), 4,
                           VIPS_FORMAT_UCHAR, VIPS_CODING_NONE, VIPS_INTERPRETATION_sRGB,
                           real_field(tiff, TIFFTAG_XRESOLUTION),
                           real_field(tiff, TIFFTAG_YRESOLUTION));
    vips_image_set_int(image, VIPS_META_ORIENTATION, orientation);
    if (wants_pixels && (vips_image_write_prepare(image) ||
                         !TIFFReadRGBAImageOriented(tiff, image->Xsize, image->Ysize,
                                                    (uint32_t *)image->data, orientation, true)))
        g_clear_object(&image);
    return image;
}

VipsImage *cf_load_tiff(int file, VipsSource *source, bool wants_pixels, GError **error) {
    g_autoptr(TIFF) tiff = TIFFFdOpen(file, "picture", "r");
    if (!tiff)
        return NULL;
    if (!skip_previews(tiff))
        return cf_fail_null(error, CF_ERROR_UNSUPPORTED_FORMAT,
                            "it is camera raw, or holds only previews");
    if (needs_libtiff(tiff))
        return read_with_libtiff(tiff, wants_pixels);
    g_autoptr(OwnedImage) whole = NULL;
    lseek(file, 0, SEEK_SET);
    if (vips_tiffload_source(source, &whole, "page", (int)TIFFCurrentDirectory(tiff), "access",
                             VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, NULL))
        return NULL;
    int kept = whole->Bands - unspecified_samples(tiff);
    if (kept == whole->Bands || whole->Coding != VIPS_CODING_NONE)
        return g_steal_pointer(&whole);
    VipsImage *image = NULL;
    return vips_extract_band(whole, &image, 0, "n", kept, NULL) ? NULL : image;
}
