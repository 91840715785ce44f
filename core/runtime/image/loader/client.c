/* The decoders that ask a loader process. Its limits follow from the picture's header, so that
 * cf_picture_memory() is a bound which the kernel enforces. */
#include "core/runtime/image/format.h"
#include "core/runtime/image/loader/pool.h"
#include "core/runtime/image/loader/protocol.h"

#include <signal.h>
#include <sys/wait.h>

enum {
    BASE_MEMORY = 64 << 20, /* for a codec's tables and threads, and for reading a header */
    FILE_COPIES = 2,
    BASE_SECONDS = 5,
    PIXELS_A_SECOND = 1000000,
    MOST_STORED_BYTES = 64,
};

/* The loader's peak, in multiples of the decoded picture: measured, with a margin. */
static const int picture_copies[] = {
    [CF_LOAD_TIFF] = 4, [CF_LOAD_WEBP] = 8,       [CF_LOAD_GIF] = 5,
    [CF_LOAD_HEIF] = 5, [CF_LOAD_JPEG_2000] = 10, [CF_LOAD_PDF] = 12};

static bool fail_as_replied(const CfEncoded *encoded, const CfLoaderReply *reply, GError **error) {
    g_autofree char *cause = g_strndup(reply->cause, sizeof reply->cause);
    for (char *letter = cause; *letter; letter++)
        *letter = g_ascii_isprint(*letter) ? *letter : '?';
    if (reply->status == CF_ERROR_UNSUPPORTED_FORMAT)
        return cf_fail(error, CF_ERROR_UNSUPPORTED_FORMAT,
                       "this kind of %s is not supported (%s): save the picture as PNG or JPEG",
                       encoded->format_name, cause);
    if (reply->status == CF_ERROR_TOO_LARGE)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the %s picture needs more memory than the limit for its size",
                       encoded->format_name);
    return cf_fail_damaged(error, encoded, cause);
}

static bool fail_as_it_ended(CfLoader *loader, const CfEncoded *encoded,
                             const CfLoaderRequest *request, GError **error) {
    int status = cf_loader_end(loader), signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGPROF || signal == SIGALRM)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the %s picture takes longer to decode than the limit of %d seconds",
                       encoded->format_name, (int)request->seconds);
    if (signal == SIGTERM || (WIFEXITED(status) && WEXITSTATUS(status) == 127))
        return cf_fail(error, CF_ERROR_UNAVAILABLE,
                       "crossface-loader was stopped, or cannot load libvips");
    return cf_fail(error, CF_ERROR_BAD_PICTURE,
                   "the %s picture is damaged, or needs more memory than the limit for its size",
                   encoded->format_name);
}

static bool is_sound(const CfLoaderReply *reply) {
    return reply->channels >= 1 && reply->channels <= 4 && (reply->bits == 8 || reply->bits == 16);
}

/* The loader, with a successful reply read and any pixels still to come. */
static CfLoader *ask(const CfEncoded *encoded, const CfLoaderRequest *request, CfLoaderReply *reply,
                     GError **error) {
    CfLoader *loader = cf_loader_take(error);
    if (!loader)
        return NULL;
    if (!cf_loader_send(loader->socket, request, sizeof *request) ||
        !cf_loader_send(loader->socket, encoded->data, encoded->size) ||
        !cf_loader_receive(loader->socket, reply, sizeof *reply) ||
        !(reply->failed || is_sound(reply))) {
        fail_as_it_ended(loader, encoded, request, error);
        return NULL;
    }
    if (!reply->failed)
        return loader;
    cf_loader_give_back(loader);
    fail_as_replied(encoded, reply, error);
    return NULL;
}

static CfLoaderRequest header_request(const CfEncoded *encoded) {
    return (CfLoaderRequest){.format = encoded->decoder->variant,
                             .size = encoded->size,
                             .memory = BASE_MEMORY + FILE_COPIES * encoded->size,
                             .seconds = BASE_SECONDS};
}

static bool read_header(CfEncoded *encoded, GError **error) {
    CfLoaderRequest request = header_request(encoded);
    CfLoaderReply reply;
    CfLoader *loader = ask(encoded, &request, &reply, error);
    if (!loader)
        return false;
    cf_loader_give_back(loader);
    if (reply.stored_bytes < 1 || reply.stored_bytes > MOST_STORED_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the %s picture has more than the limit of %d bytes a pixel",
                       encoded->format_name, MOST_STORED_BYTES);
    encoded->width = reply.width;
    encoded->height = reply.height;
    encoded->pages = reply.pages;
    encoded->orientation = reply.orientation >= 1 && reply.orientation <= 8 ? reply.orientation : 1;
    encoded->bytes_per_pixel = 3 + (reply.bits == 16 ? 2 * reply.channels : 0);
    encoded->loader_bytes_per_pixel = picture_copies[request.format] * reply.stored_bytes;
    encoded->overhead = request.memory + encoded->size;
    return true;
}

static bool receive_row(void *loader, void *row, size_t size, GError **error) {
    return cf_loader_receive(((CfLoader *)loader)->socket, row, size) ||
           cf_fail(error, CF_ERROR_UNAVAILABLE, "crossface-loader was stopped");
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    size_t pixels = encoded->width * encoded->height;
    CfLoaderRequest request = header_request(encoded);
    request.wants_pixels = true;
    request.memory += pixels * encoded->loader_bytes_per_pixel;
    request.seconds += pixels / PIXELS_A_SECOND;
    CfLoaderReply reply;
    CfLoader *loader = ask(encoded, &request, &reply, error);
    if (!loader)
        return false;
    if (reply.width != encoded->width || reply.height != encoded->height)
        return fail_as_it_ended(loader, encoded, &request, error);
    CfPixelRows layout = {reply.width, reply.height, reply.channels, reply.bits};
    if (!cf_raster_read(raster, layout, receive_row, loader, error)) {
        cf_loader_end(loader);
        return false;
    }
    cf_loader_give_back(loader);
    return true;
}

const CfDecoder cf_tiff_decoder = {read_header, decode, .variant = CF_LOAD_TIFF},
                cf_webp_decoder = {read_header, decode, .variant = CF_LOAD_WEBP},
                cf_gif_decoder = {read_header, decode, .variant = CF_LOAD_GIF},
                cf_heif_decoder = {read_header, decode, .variant = CF_LOAD_HEIF},
                cf_jpeg_2000_decoder = {read_header, decode, .variant = CF_LOAD_JPEG_2000},
                cf_pdf_decoder = {read_header, decode, .variant = CF_LOAD_PDF};
