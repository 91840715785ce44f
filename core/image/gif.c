/* GIF: the first frame, which is the only one decoded. */
#include "core/image/format.h"

#include <gif_lib.h>
#include <string.h>

typedef struct {
    const CfEncoded *encoded;
    size_t offset;
    GifFileType *gif;
    int transparent;
} Reader;

static void close_reader(Reader *reader) {
    if (reader->gif)
        DGifCloseFile(reader->gif, NULL);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, close_reader)

static int read_bytes(GifFileType *gif, GifByteType *out, int count) {
    Reader *reader = gif->UserData;
    return cf_encoded_read(reader->encoded, &reader->offset, out, count);
}

static bool read_extension(Reader *reader) {
    int code = 0;
    GifByteType *block = NULL;
    GraphicsControlBlock control;
    bool done = DGifGetExtension(reader->gif, &code, &block);
    if (done && block && code == GRAPHICS_EXT_FUNC_CODE &&
        DGifExtensionToGCB(block[0], block + 1, &control))
        reader->transparent = control.TransparentColor;
    while (done && block)
        done = DGifGetExtensionNext(reader->gif, &block);
    return done;
}

static bool open_first_frame(Reader *reader) {
    reader->transparent = NO_TRANSPARENT_COLOR;
    reader->gif = DGifOpen(reader, read_bytes, NULL);
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (reader->gif && DGifGetRecordType(reader->gif, &record)) {
        if (record == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageDesc(reader->gif);
        if (record != EXTENSION_RECORD_TYPE || !read_extension(reader))
            break;
    }
    return false;
}

/* As in browsers, the screen grows to hold the frame. */
static bool read_header(CfEncoded *encoded, GError **error) {
    g_auto(Reader) reader = {.encoded = encoded};
    if (!open_first_frame(&reader))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    const GifImageDesc *frame = &reader.gif->Image;
    encoded->width = MAX(reader.gif->SWidth, frame->Left + frame->Width);
    encoded->height = MAX(reader.gif->SHeight, frame->Top + frame->Height);
    encoded->bytes_per_pixel = 6;
    return true;
}

static bool read_row(Reader *reader, GifPixelType *indices, uint8_t *rgb) {
    GifFileType *gif = reader->gif;
    const ColorMapObject *palette = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    if (!palette || !DGifGetLine(gif, indices, gif->Image.Width))
        return false;
    for (int x = 0; x < gif->Image.Width; x++)
        if (indices[x] != reader->transparent && indices[x] < palette->ColorCount)
            memcpy(rgb + 3 * x, &palette->Colors[indices[x]], 3);
    return true;
}

static bool read_frame(Reader *reader, uint8_t *screen) {
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* plain, then the four interlaced */
    const GifImageDesc *frame = &reader->gif->Image;
    g_autofree GifPixelType *indices = g_malloc(frame->Width + 1);
    for (int pass = frame->Interlace; pass < (frame->Interlace ? 5 : 1); pass++)
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step) {
            size_t start = (frame->Top + y) * reader->encoded->width + frame->Left;
            if (frame->Width == 0 || !read_row(reader, indices, screen + 3 * start))
                return false;
        }
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    size_t size = 3 * encoded->width * encoded->height;
    g_autofree uint8_t *screen = g_try_malloc(size);
    if (!screen)
        return cf_fail_decoding_memory(error);
    memset(screen, 255, size);
    g_auto(Reader) reader = {.encoded = encoded};
    if (!open_first_frame(&reader) || !read_frame(&reader, screen))
        return cf_fail_damaged(error, encoded, "its pixels cannot be read");
    return cf_raster_fill(raster, (CfSamples){encoded->width, encoded->height, 3, 8, screen},
                          error);
}

const CfDecoder cf_gif_decoder = {read_header, decode, .shrinks = false};
