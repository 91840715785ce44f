#include "core/image/format.h"

#include <leptonica/allheaders.h>

static bool read_header(CfEncoded *encoded, GError **error) {
    int width = 0, height = 0;
    if (encoded->size < 12 ||
        pixReadHeaderMem(encoded->data, encoded->size, NULL, &width, &height, NULL, NULL, NULL))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    encoded->width = width;
    encoded->height = height;
    encoded->bytes_per_pixel = 12;
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    PIX *read = pixReadMem(encoded->data, encoded->size);
    PIX *pix = read ? pixConvertTo32(read) : NULL;
    pixDestroy(&read);
    if (!pix)
        return cf_fail_damaged(error, encoded, "its pixels cannot be read");
    if (pixGetSpp(pix) != 4)
        pixSetComponentArbitrary(pix, L_ALPHA_CHANNEL, 255);
    pixEndianByteSwap(pix);
    bool done = cf_raster_allocate(raster, CF_RGB, pixGetWidth(pix), pixGetHeight(pix), error);
    for (int y = 0; done && y < pixGetHeight(pix); y++)
        cf_raster_set_row(raster, y, (uint8_t *)(pixGetData(pix) + y * pixGetWpl(pix)), 4);
    pixDestroy(&pix);
    return done;
}

const CfDecoder cf_leptonica_decoder = {read_header, decode, .shrinks = false};
