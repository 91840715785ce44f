/* The decoders that ask a loader process. Its limits follow from the picture's header, so that
 * cf_picture_memory() is a bound which the kernel enforces. */
#include "core/runtime/image/loader/client.h"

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
    WALL_TIME_FACTOR = 5, /* on a busy machine, a loader has only a share of a processor */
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

/* One request to a loader. */
typedef struct {
    const CfEncoded *encoded;
    CfLoaderRequest request;
    CfLoaderReply reply;
    CfLoader *loader; /* NULL once it has stopped answering, and been ended */
    int64_t end;      /* on the monotonic clock */
} Question;

static bool check_time(const void *context, GError **error) {
    const Question *question = context;
    return cf_deadline_check(question->encoded->deadline, error) &&
           (g_get_monotonic_time() < question->end ||
            cf_fail(error, CF_ERROR_UNAVAILABLE, "crossface-loader gave no answer in %d seconds",
                    WALL_TIME_FACTOR * (int)question->request.seconds));
}

/* What a codec can bring on itself, unlike a signal from outside. */
static bool has_crashed(int status) {
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) < CF_LOADER_NO_LIBVIPS
                             : signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT ||
                                   signal == SIGTRAP || signal == SIGFPE || signal == SIGILL;
}

static bool fail_as_it_ended(Question *question, GError **error) {
    const char *format = question->encoded->format_name;
    int status = cf_loader_end(g_steal_pointer(&question->loader));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the %s picture takes longer to decode than the limit of %d seconds", format,
                       (int)question->request.seconds);
    if (has_crashed(status))
        return cf_fail(
            error, CF_ERROR_BAD_PICTURE,
            "the %s picture is damaged, or needs more memory than the limit for its size", format);
    return check_time(question, error) && cf_loader_check(error) &&
           cf_fail(error, CF_ERROR_UNAVAILABLE,
                   "crossface-loader was ended from outside, perhaps for want of memory");
}

static bool send_bytes(Question *question, const void *data, size_t size, GError **error) {
    return cf_loader_send(question->loader->socket, data, size,
                          (CfDeadline){check_time, question}) ||
           fail_as_it_ended(question, error);
}

static bool receive_bytes(void *context, void *data, size_t size, GError **error) {
    Question *question = context;
    return cf_loader_receive(question->loader->socket, data, size,
                             (CfDeadline){check_time, question}) ||
           fail_as_it_ended(question, error);
}

static bool is_sound(const Question *question) {
    const CfLoaderReply *reply = &question->reply;
    const CfEncoded *encoded = question->encoded;
    return reply->channels >= 1 && reply->channels <= 4 &&
           (reply->bits == 8 || reply->bits == 16) &&
           (!question->request.wants_pixels ||
            (reply->width == encoded->width && reply->height == encoded->height));
}

/* On success the question still has its loader, with any pixels to come. */
static bool ask(Question *question, GError **error) {
    const CfEncoded *encoded = question->encoded;
    question->end = g_get_monotonic_time() +
                    WALL_TIME_FACTOR * (int64_t)question->request.seconds * G_USEC_PER_SEC;
    if (!check_time(question, error) || !(question->loader = cf_loader_take(error)) ||
        !send_bytes(question, &question->request, sizeof question->request, error) ||
        !send_bytes(question, encoded->data, encoded->size, error) ||
        !receive_bytes(question, &question->reply, sizeof question->reply, error))
        return false;
    if (question->reply.failed) {
        cf_loader_give_back(question->loader);
        return fail_as_replied(encoded, &question->reply, error);
    }
    if (is_sound(question))
        return true;
    cf_loader_end(question->loader);
    return cf_fail_damaged(error, encoded, "its header and its pixels disagree");
}

static CfLoaderRequest header_request(const CfEncoded *encoded) {
    return (CfLoaderRequest){.format = encoded->decoder->variant,
                             .size = encoded->size,
                             .memory = BASE_MEMORY + FILE_COPIES * encoded->size,
                             .seconds = BASE_SECONDS};
}

static bool read_header(CfEncoded *encoded, GError **error) {
    CfLoaderRequest request = header_request(encoded);
    Question question = {encoded, request};
    if (!ask(&question, error))
        return false;
    cf_loader_give_back(question.loader);
    CfLoaderReply reply = question.reply;
    if (reply.stored_bytes < 1 || reply.stored_bytes > MOST_STORED_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the %s picture has more than the limit of %d bytes a pixel",
                       encoded->format_name, MOST_STORED_BYTES);
    encoded->width = reply.width;
    encoded->height = reply.height;
    encoded->pages = reply.pages;
    encoded->resolution = (CfPoint){reply.resolution[0], reply.resolution[1]};
    encoded->orientation = reply.orientation >= 1 && reply.orientation <= 8 ? reply.orientation : 1;
    encoded->bytes_per_pixel = 3 + (reply.bits == 16 ? 2 * reply.channels : 0);
    encoded->loader_bytes_per_pixel = picture_copies[request.format] * reply.stored_bytes;
    encoded->overhead = request.memory + encoded->size;
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    size_t pixels = encoded->width * encoded->height;
    CfLoaderRequest request = header_request(encoded);
    request.wants_pixels = true;
    request.memory += pixels * encoded->loader_bytes_per_pixel;
    request.seconds += pixels / PIXELS_A_SECOND;
    Question question = {encoded, request};
    if (!ask(&question, error))
        return false;
    CfLoaderReply reply = question.reply;
    CfPixelRows layout = {reply.width, reply.height, reply.channels, reply.bits};
    bool read = cf_raster_read(raster, layout, receive_bytes, &question, error);
    if (read)
        cf_loader_give_back(question.loader);
    else if (question.loader)
        cf_loader_end(question.loader);
    return read;
}

bool cf_loader_reads(GBytes *file) {
    CfEncoded encoded = {0};
    encoded.data = g_bytes_get_data(file, &encoded.size);
    return cf_format_identify(&encoded, NULL) && encoded.decoder->decode == decode;
}

const CfDecoder cf_tiff_decoder = {read_header, decode, .variant = CF_LOAD_TIFF},
                cf_webp_decoder = {read_header, decode, .variant = CF_LOAD_WEBP},
                cf_gif_decoder = {read_header, decode, .variant = CF_LOAD_GIF},
                cf_heif_decoder = {read_header, decode, .variant = CF_LOAD_HEIF},
                cf_jpeg_2000_decoder = {read_header, decode, .variant = CF_LOAD_JPEG_2000},
                cf_pdf_decoder = {read_header, decode, .variant = CF_LOAD_PDF};
