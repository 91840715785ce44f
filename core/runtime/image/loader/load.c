#include "core/runtime/image/loader/load.h"

#include <math.h>

/* A page is drawn as finely as an office scanner sees it, unless it is larger than A3. */
enum { PDF_DPI = 200, PDF_LONGEST_SIDE = 3300 };

/* Each is called by name, so libvips never picks another loader by the file's content. */
static const char *const loaders[] = {
    [CF_LOAD_TIFF] = "tiffload_source",      [CF_LOAD_WEBP] = "webpload_source",
    [CF_LOAD_GIF] = "gifload_source",        [CF_LOAD_HEIF] = "heifload_source",
    [CF_LOAD_JPEG_2000] = "jp2kload_source", [CF_LOAD_PDF] = "pdfload_source"};

/* Codecs fill in what they cannot read, and only warn. Any of their threads may do so. */
static int pixels_were_lost;

static void note_warning(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                         const char *message, G_GNUC_UNUSED void *unused) {
    if (g_regex_match_simple("premature end|premature EOF|bad Huffman|instead of RST|error in tile",
                             message, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        g_atomic_int_set(&pixels_were_lost, true);
}

/* Newer releases of libheif open their codecs when they first see a file. */
static void load_heif_codecs(void) {
    static const char start[] = "\0\0\0\x10"
                                "ftypheic\0\0\0";
    g_autoptr(OwnedSource) source = vips_source_new_from_memory(start, sizeof start);
    g_autoptr(OwnedImage) image = NULL;
    vips_call(loaders[CF_LOAD_HEIF], source, &image, NULL);
}

bool cf_load_start(void) {
    if (VIPS_INIT("crossface-loader"))
        return false;
    vips_cache_set_max(0);
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, note_warning, NULL);
    load_heif_codecs();
    return true;
}

static VipsImage *open_pdf(VipsSource *source) {
    g_autoptr(OwnedImage) trial = NULL;
    VipsImage *page = NULL;
    if (vips_pdfload_source(source, &trial, "dpi", 72., NULL))
        return NULL;
    double dpi = fmin(PDF_DPI, 72. * PDF_LONGEST_SIDE / MAX(trial->Xsize, trial->Ysize));
    return vips_pdfload_source(source, &page, "dpi", dpi, NULL) ? NULL : page;
}

static VipsImage *open_image(int file, CfLoaderFormat format, bool wants_pixels, GError **error) {
    if (!vips_type_find("VipsOperation", loaders[format]))
        return cf_fail_null(error, CF_ERROR_UNSUPPORTED_FORMAT, "the installed libvips lacks %s",
                            loaders[format]);
    g_autoptr(OwnedSource) source = vips_source_new_from_descriptor(file);
    VipsImage *image = NULL;
    if (!source)
        return NULL;
    if (format == CF_LOAD_TIFF)
        return cf_load_tiff(file, source, wants_pixels, error);
    if (format == CF_LOAD_PDF)
        return open_pdf(source);
    vips_call(loaders[format], source, &image, "access", VIPS_ACCESS_SEQUENTIAL, "fail_on",
              VIPS_FAIL_ON_ERROR, NULL);
    return image;
}

static bool has_inks(const VipsImage *image) {
    return image->Type == VIPS_INTERPRETATION_CMYK && image->Bands >= 4;
}

static bool is_lab(const VipsImage *image) {
    return image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_LABS ||
           image->Type == VIPS_INTERPRETATION_LABQ || image->Type == VIPS_INTERPRETATION_XYZ;
}

static int whole_number(VipsImage *image, const char *name) {
    int value = 1;
    if (vips_image_get_typeof(image, name))
        vips_image_get_int(image, name, &value);
    return value;
}

/* A HEIF's own turn is applied by its codec, and phones repeat it in the EXIF data. */
static void describe(VipsImage *image, CfLoaderFormat format, CfLoaderReply *reply) {
    bool has_bytes = is_lab(image) || image->BandFmt == VIPS_FORMAT_UCHAR;
    *reply = (CfLoaderReply){
        .width = image->Xsize,
        .height = image->Ysize,
        .resolution = {(float)image->Xres, (float)image->Yres},
        .orientation = format == CF_LOAD_HEIF ? 1 : whole_number(image, VIPS_META_ORIENTATION),
        .pages = format == CF_LOAD_JPEG_2000 ? 1 : whole_number(image, VIPS_META_N_PAGES),
        .channels = is_lab(image) ? 3 : MIN(image->Bands - has_inks(image), 4),
        .bits = has_bytes ? 8 : 16,
        .stored_bytes = (int)VIPS_IMAGE_SIZEOF_PEL(image)};
}

/* Unsigned levels of 8 or 16 bits, or else floats; NULL on failure. `steps` owns the images. */
static VipsImage *plain_levels(VipsImage *image, int channels, VipsImage **steps) {
    if (is_lab(image) && vips_colourspace(image, &steps[0], VIPS_INTERPRETATION_sRGB, NULL))
        return NULL;
    if (vips_extract_band(steps[0] ? steps[0] : image, &steps[1], 0, "n",
                          channels + has_inks(image), NULL))
        return NULL;
    VipsBandFormat format = steps[1]->BandFmt;
    if (format == VIPS_FORMAT_UCHAR || format == VIPS_FORMAT_USHORT)
        return steps[1];
    if (format != VIPS_FORMAT_SHORT)
        return vips_cast_float(steps[1], &steps[2], NULL) ? NULL : steps[2];
    return vips_linear1(steps[1], &steps[2], 1, 32768, NULL) ||
                   vips_cast_ushort(steps[2], &steps[3], NULL)
               ? NULL
               : steps[3];
}

static void *decode(VipsImage *image, const CfLoaderReply *reply) {
    g_autoptr(OwnedImage) owner = vips_image_new();
    VipsImage **steps = (VipsImage **)vips_object_local_array(VIPS_OBJECT(owner), 4);
    VipsImage *plain = plain_levels(image, reply->channels, steps);
    size_t size = 0, pixels = VIPS_IMAGE_N_PELS(image);
    void *levels = plain ? vips_image_write_to_memory(plain, &size) : NULL;
    if (levels && plain->BandFmt == VIPS_FORMAT_FLOAT)
        cf_convert_floats(levels, pixels, plain->Bands);
    if (levels && has_inks(image))
        cf_convert_inks(levels, pixels, plain->Bands, reply->bits);
    return levels;
}

/* From iOS 18, a photo's metadata and masks also belong to its HDR version. These are the words in
 * which libheif refused that before 1.18. */
static bool needs_newer_libheif(const char *errors) {
    return strstr(errors, "Metadata not correctly assigned") ||
           strstr(errors, "Too many auxiliary image references");
}

/* libvips gathers lines of the form "place: cause". */
static bool fail_as_libvips_says(GError **error) {
    g_autofree char *text = vips_error_buffer_copy();
    if (needs_newer_libheif(text))
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "it is laid out as iOS 18 and later do, which takes libheif 1.18, and the "
                       "installed one is older");
    bool unsupported = g_regex_match_simple("unsupported|not supported|not configured|password",
                                            text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    bool no_memory = strstr(text, "out of memory");
    text[strcspn(text, "\n")] = '\0';
    const char *cause = strstr(text, ": ");
    return cf_fail(error,
                   no_memory     ? CF_ERROR_TOO_LARGE
                   : unsupported ? CF_ERROR_UNSUPPORTED_FORMAT
                                 : CF_ERROR_BAD_PICTURE,
                   "%s", cause ? cause + 2 : "it cannot be read");
}

bool cf_load(int file, CfLoaderFormat format, CfLoaderReply *reply, void **pixels, GError **error) {
    vips_error_clear();
    g_atomic_int_set(&pixels_were_lost, false);
    g_autoptr(OwnedImage) image = open_image(file, format, pixels, error);
    if (!image)
        return *error ? false : fail_as_libvips_says(error);
    describe(image, format, reply);
    if (!pixels)
        return true;
    vips_error_clear();
    g_autofree void *levels = decode(image, reply);
    if (!levels)
        return fail_as_libvips_says(error);
    if (g_atomic_int_get(&pixels_were_lost))
        return cf_fail(error, CF_ERROR_BAD_PICTURE, "some of its pixels are lost");
    *pixels = g_steal_pointer(&levels);
    return true;
}
