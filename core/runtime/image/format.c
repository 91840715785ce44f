#include "core/runtime/image/format.h"

#include <libexif/exif-data.h>
#include <string.h>

#define FORMATS_READ "JPEG, PNG, HEIC, AVIF, WebP, TIFF, JPEG 2000, PDF, BMP, GIF or PNM"

typedef struct {
    const char *name;
    size_t offset;
    const char *mark;
    size_t length;
    const CfDecoder *decoder; /* NULL for a format that is only named */
} Signature;

enum { NEAR_THE_START = 1024 }; /* as an offset: anywhere before it */

#define MARK(offset, text) offset, text, sizeof(text) - 1

/* The first match counts. */
static const Signature signatures[] = {
    {"JPEG", MARK(0, "\xff\xd8\xff"), &cf_jpeg_decoder},
    {"PNG", MARK(0, "\x89PNG\r\n\x1a\n"), &cf_png_decoder},
    {"WebP", MARK(8, "WEBPVP8"), &cf_webp_decoder},
    {"camera raw", MARK(8, "CR\2\0"), NULL},
    {"TIFF", MARK(0, "II*\0"), &cf_tiff_decoder},
    {"TIFF", MARK(0, "MM\0*"), &cf_tiff_decoder},
    {"TIFF", MARK(0, "II+\0"), &cf_tiff_decoder},
    {"TIFF", MARK(0, "MM\0+"), &cf_tiff_decoder},
    {"GIF", MARK(0, "GIF8"), &cf_gif_decoder},
    {"BMP", MARK(0, "BM"), &cf_bmp_decoder},
    {"PNM", MARK(0, "P1"), &cf_pnm_decoder},
    {"PNM", MARK(0, "P2"), &cf_pnm_decoder},
    {"PNM", MARK(0, "P3"), &cf_pnm_decoder},
    {"PNM", MARK(0, "P4"), &cf_pnm_decoder},
    {"PNM", MARK(0, "P5"), &cf_pnm_decoder},
    {"PNM", MARK(0, "P6"), &cf_pnm_decoder},
    {"PAM", MARK(0, "P7\n"), &cf_pnm_decoder},
    {"AVIF", MARK(4, "ftypavi"), &cf_heif_decoder},
    {"HEIC", MARK(4, "ftyphe"), &cf_heif_decoder},
    {"HEIF", MARK(4, "ftypmif1"), &cf_heif_decoder},
    {"HEIF", MARK(4, "ftypmsf1"), &cf_heif_decoder},
    {"camera raw", MARK(4, "ftypcrx"), NULL},
    {"MP4 or QuickTime video", MARK(4, "ftyp"), NULL},
    {"AVI video", MARK(8, "AVI LIST"), NULL},
    {"WebM or Matroska video", MARK(0, "\x1a\x45\xdf\xa3"), NULL},
    {"JPEG XL", MARK(0, "\xff\x0a"), NULL},
    {"JPEG XL", MARK(4, "JXL \r\n"), NULL},
    {"JPEG 2000", MARK(4, "jP  \r\n"), &cf_jpeg_2000_decoder},
    {"JPEG 2000", MARK(0, "\xff\x4f\xff\x51"), &cf_jpeg_2000_decoder},
    {"JPEG XR", MARK(0, "II\xbc"), NULL},
    {"PostScript", MARK(0, "%!PS"), NULL},
    {"Photoshop", MARK(0, "8BPS"), NULL},
    {"OpenEXR", MARK(0, "v/1\1"), NULL},
    {"DICOM", MARK(128, "DICM"), NULL},
    {"ZIP", MARK(0, "PK\3\4"), NULL},
    {"PDF", MARK(NEAR_THE_START, "%PDF-"), &cf_pdf_decoder},
    {"SVG", MARK(NEAR_THE_START, "<svg"), NULL},
};

static bool matches(const Signature *known, const CfEncoded *encoded) {
    if (known->offset == NEAR_THE_START)
        return memmem(encoded->data, MIN(encoded->size, NEAR_THE_START), known->mark,
                      known->length);
    return encoded->size >= known->offset + known->length &&
           memcmp(encoded->data + known->offset, known->mark, known->length) == 0;
}

bool cf_format_identify(CfEncoded *encoded, GError **error) {
    if (encoded->size == 0)
        return cf_fail(error, CF_ERROR_BAD_PICTURE, "the picture is empty");
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        const Signature *known = &signatures[i];
        if (!matches(known, encoded))
            continue;
        if (!known->decoder)
            return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                           "%s is not supported: save the picture as PNG or JPEG", known->name);
        encoded->format_name = known->name;
        encoded->decoder = known->decoder;
        return true;
    }
    return cf_fail(error, CF_ERROR_BAD_PICTURE, "this is not a " FORMATS_READ " picture");
}

int cf_exif_orientation(const uint8_t *exif, size_t size) {
    static const uint8_t mark[] = "Exif\0";
    size = MIN(size, G_MAXUINT16);
    g_autoptr(GByteArray) marked = g_byte_array_new();
    if (size < sizeof mark || memcmp(exif, mark, sizeof mark) != 0)
        g_byte_array_append(marked, mark, sizeof mark);
    g_byte_array_append(marked, exif, size);
    ExifData *data = exif_data_new();
    if (!data)
        return 1;
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, marked->data, marked->len);
    ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = 1;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

size_t cf_encoded_read(const CfEncoded *encoded, size_t *offset, void *out, size_t count) {
    if (*offset >= encoded->size)
        return 0;
    count = MIN(count, encoded->size - *offset);
    memcpy(out, encoded->data + *offset, count);
    *offset += count;
    return count;
}
