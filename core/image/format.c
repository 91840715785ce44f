#include "core/image/format.h"

#include <libexif/exif-data.h>
#include <string.h>

#define FORMATS_READ "JPEG, PNG, WebP, TIFF, BMP, GIF or PNM"

typedef struct {
    const char *name;
    size_t offset;
    const char *mark;
    size_t length;
    const CfDecoder *decoder; /* NULL for a format that is only named */
} Signature;

#define MARK(offset, text) offset, text, sizeof(text) - 1

/* The first match counts. */
static const Signature signatures[] = {
    {"JPEG", MARK(0, "\xff\xd8\xff"), &cf_jpeg_decoder},
    {"PNG", MARK(0, "\x89PNG\r\n\x1a\n"), &cf_leptonica_decoder},
    {"WebP", MARK(8, "WEBPVP8"), &cf_leptonica_decoder},
    {"Canon raw", MARK(8, "CR\2\0"), NULL},
    {"TIFF", MARK(0, "II*\0"), &cf_leptonica_decoder},
    {"TIFF", MARK(0, "MM\0*"), &cf_leptonica_decoder},
    {"GIF", MARK(0, "GIF8"), &cf_leptonica_decoder},
    {"BMP", MARK(0, "BM"), &cf_leptonica_decoder},
    {"PNM", MARK(0, "P5"), &cf_leptonica_decoder},
    {"PNM", MARK(0, "P6"), &cf_leptonica_decoder},
    {"AVIF", MARK(4, "ftypavi"), NULL},
    {"HEIC", MARK(4, "ftyphe"), NULL},
};

const CfDecoder *cf_decoder_for(CfEncoded *encoded, GError **error) {
    if (encoded->size == 0)
        return cf_fail_null(error, CF_ERROR_BAD_PICTURE, "the picture is empty");
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        const Signature *known = &signatures[i];
        if (encoded->size < known->offset + known->length ||
            memcmp(encoded->data + known->offset, known->mark, known->length) != 0)
            continue;
        if (!known->decoder)
            return cf_fail_null(error, CF_ERROR_UNSUPPORTED_FORMAT,
                                "%s is not supported: save the picture as " FORMATS_READ,
                                known->name);
        encoded->format_name = known->name;
        return known->decoder;
    }
    return cf_fail_null(error, CF_ERROR_BAD_PICTURE, "this is not a " FORMATS_READ " picture");
}

int cf_exif_orientation(const uint8_t *exif, size_t size) {
    ExifData *data = exif_data_new_from_data(exif, size);
    if (!data)
        return 1;
    ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = 1;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}
