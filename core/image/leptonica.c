/* PNM and most BMP through Leptonica. The other formats use their own libraries, because Leptonica
 * loses GIF transparency, takes CMYK TIFF for RGBA, refuses tiles, and lets libpng print. */
#include "core/image/format.h"

#include <leptonica/allheaders.h>
#include <pthread.h>

static void discard_message(G_GNUC_UNUSED const char *message) {
}

static void silence_leptonica(void) {
    leptSetStderrHandler(discard_message);
}

static PIX *read_rgb(const CfEncoded *encoded) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_leptonica);
    PIX *read = encoded->size < 12 ? NULL : pixReadMem(encoded->data, encoded->size);
    PIX *rgb = read ? pixConvertTo32(read) : NULL;
    pixDestroy(&read);
    return rgb;
}

bool cf_leptonica_decode(const CfEncoded *encoded, CfRaster *raster, GError **error) {
    PIX *pix = read_rgb(encoded);
    bool done = pix && pixGetWidth(pix) == encoded->width && pixGetHeight(pix) == encoded->height;
    if (done) {
        pixSetComponentArbitrary(pix, L_ALPHA_CHANNEL, 255);
        pixEndianByteSwap(pix);
        CfSamples samples = {encoded->width, encoded->height, 4, 8, pixGetData(pix)};
        done = cf_raster_fill(raster, samples, error);
    } else {
        (void)cf_fail_damaged(error, encoded, "its pixels cannot be read");
    }
    pixDestroy(&pix);
    return done;
}

typedef struct {
    int64_t width, height, maximum;
    int size;
} PnmHeader;

#define PNM_NUMBER "(?:\\s|#[^\\r\\n]*+)++(\\d{1,12}+)"

static bool parse_pnm_header(const CfEncoded *encoded, PnmHeader *header) {
    g_autoptr(GRegex) pattern =
        g_regex_new("^P(?:[14]|([2356]))" PNM_NUMBER PNM_NUMBER "(?(1)" PNM_NUMBER ")\\s",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(pattern, (const char *)encoded->data, MIN(encoded->size, 4096), 0, 0,
                            &match, NULL))
        return false;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    *header = (PnmHeader){atoll(parts[2]), atoll(parts[3]), parts[4] ? atoll(parts[4]) : 1, 0};
    return g_match_info_fetch_pos(match, 0, NULL, &header->size);
}

static bool read_pnm_header(CfEncoded *encoded, GError **error) {
    PnmHeader header;
    if (!parse_pnm_header(encoded, &header))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    char kind = encoded->data[1];
    if (header.maximum > 255 ? kind < '5' : header.maximum < 255 && kind != '1' && kind != '4')
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "PNM of type P%c with a maximum of %" G_GINT64_FORMAT
                       " is not supported: save the picture as PNG",
                       kind, header.maximum);
    encoded->width = header.width;
    encoded->height = header.height;
    encoded->bytes_per_pixel = 11;
    return true;
}

/* Infrared cameras write 10 to 16 bits, which Leptonica refuses or reads with the bytes swapped.
 * They are big-endian numbers straight after the header. */
static bool decode_pnm(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                       GError **error) {
    PnmHeader header;
    if (!parse_pnm_header(encoded, &header) || header.maximum <= 255)
        return cf_leptonica_decode(encoded, raster, error);
    int channels = encoded->data[1] == '6' ? 3 : 1;
    size_t count = header.width * header.height * channels, offset = header.size;
    g_autofree uint16_t *values = g_try_new(uint16_t, count);
    if (!values)
        return cf_fail_decoding_memory(error);
    if (cf_encoded_read(encoded, &offset, values, 2 * count) < 2 * count)
        return cf_fail_damaged(error, encoded, "the file ends early");
    for (size_t i = 0; i < count; i++)
        values[i] = GUINT16_FROM_BE(values[i]);
    return cf_raster_fill(raster, (CfSamples){header.width, header.height, channels, 16, values},
                          error);
}

const CfDecoder cf_pnm_decoder = {read_pnm_header, decode_pnm, .shrinks = false};
