/* WebP. The animation decoder reads stills too, and gives an animation's first frame. */
#include "core/image/format.h"

#include <webp/demux.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPDemuxer, WebPDemuxDelete)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPAnimDecoder, WebPAnimDecoderDelete)

static bool read_header(CfEncoded *encoded, GError **error) {
    g_autoptr(WebPDemuxer) file = WebPDemux(&(WebPData){encoded->data, encoded->size});
    if (!file)
        return cf_fail_damaged(error, encoded, "its chunks cannot be read");
    encoded->width = WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH);
    encoded->height = WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT);
    encoded->bytes_per_pixel = 15; /* two canvases, a lossless frame and the planes */
    WebPChunkIterator exif;
    if (WebPDemuxGetChunk(file, "EXIF", 1, &exif))
        encoded->orientation = cf_exif_orientation(exif.chunk.bytes, exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    g_autoptr(WebPAnimDecoder) decoder =
        WebPAnimDecoderNew(&(WebPData){encoded->data, encoded->size}, NULL);
    uint8_t *rgba = NULL;
    int time = 0;
    if (!decoder || !WebPAnimDecoderGetNext(decoder, &rgba, &time))
        return cf_fail_damaged(error, encoded, "its pixels cannot be read");
    return cf_raster_fill(raster, (CfSamples){encoded->width, encoded->height, 4, 8, rgba}, error);
}

const CfDecoder cf_webp_decoder = {read_header, decode, .shrinks = false};
