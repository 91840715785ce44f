#include "core/runtime/image/picture.h"

#include "core/runtime/base/file.h"
#include "core/runtime/image/format.h"

#include <math.h>

/* A picture is first decoded with at least this long a side. Reading its entropy code costs the
 * same at any scale, so the scale should serve the face as well as the search for it. */
enum { FIRST_DECODED_SIDE = 960, MAX_SHRINK = 8 };

/* Restored copies may hold this many times a picture's own pixels, up to a fixed number. Each pixel
 * of theirs takes its three bytes and then its planes. */
enum { COPIES = 4, MOST_COPIED_PIXELS = 4 << 20, BYTES_PER_COPIED_PIXEL = 8 };

/* Resolutions that differ less are rounded ones, and those that differ more are a mistake. */
static const float LEAST_OBLONG = 1.02f, MOST_OBLONG = 4;

/* What a picture and its corrections share, by a count of references. */
typedef struct {
    GBytes *bytes;
    CfEncoded encoded;
    CfRaster raster, field;
    int shrink; /* of the raster; 0 while there is none */
} Source;

struct CfPicture {
    Source *source;
    int width, height;
    CfAffine to_stored;
    CfCorrections corrections;
};

static bool is_transposed(const CfEncoded *encoded) {
    return encoded->orientation >= 5;
}

/* The pixels are never turned: EXIF orientation becomes part of each warp. */
static CfAffine upright_to_stored(const CfEncoded *encoded) {
    CfAffine map =
        is_transposed(encoded) ? (CfAffine){.xy = 1, .yx = 1} : (CfAffine){.xx = 1, .yy = 1};
    int turn = encoded->orientation;
    if (turn == 2 || turn == 3 || turn == 7 || turn == 8)
        map = (CfAffine){-map.xx, -map.xy, encoded->width, map.yx, map.yy, map.dy};
    if (turn == 3 || turn == 4 || turn == 6 || turn == 7)
        map = (CfAffine){map.xx, map.xy, map.dx, -map.yx, -map.yy, encoded->height};
    return map;
}

static CfAffine chain(CfSimilarity first, CfAffine then) {
    return (CfAffine){then.xx * first.a + then.xy * first.b,
                      then.xy * first.a - then.xx * first.b,
                      then.xx * first.dx + then.xy * first.dy + then.dx,
                      then.yx * first.a + then.yy * first.b,
                      then.yy * first.a - then.yx * first.b,
                      then.yx * first.dx + then.yy * first.dy + then.dy};
}

/* Takes `bytes` over. */
static CfPicture *new_picture(GBytes *bytes, CfEncoded encoded) {
    bool turned = is_transposed(&encoded);
    Source source = {bytes, encoded};
    CfPicture picture = {g_rc_box_dup(sizeof source, &source),
                         turned ? encoded.height : encoded.width,
                         turned ? encoded.width : encoded.height, upright_to_stored(&encoded)};
    return g_memdup2(&picture, sizeof picture);
}

static bool check_size(const CfEncoded *encoded, size_t max_pixels, GError **error) {
    int64_t width = encoded->width, height = encoded->height;
    if (width < 1 || height < 1)
        return cf_fail_damaged(error, encoded, "its header gives no size");
    if (MAX(width, height) > CF_PICTURE_MAX_SIDE || (size_t)(width * height) > max_pixels)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "the picture is %" G_GINT64_FORMAT " x %" G_GINT64_FORMAT
                       " pixels; the limit is %g megapixels, and %d pixels a side",
                       width, height, max_pixels / 1e6, CF_PICTURE_MAX_SIDE);
    return true;
}

CfPicture *cf_picture_open_within(GBytes *bytes, size_t max_pixels, GError **error) {
    return cf_picture_open_until(bytes, max_pixels, (CfDeadline){0}, error);
}

CfPicture *cf_picture_open_until(GBytes *bytes, size_t max_pixels, CfDeadline deadline,
                                 GError **error) {
    CfEncoded encoded = {.orientation = 1, .deadline = deadline};
    encoded.data = g_bytes_get_data(bytes, &encoded.size);
    if (!cf_format_identify(&encoded, error) || !encoded.decoder->read_header(&encoded, error) ||
        !check_size(&encoded, max_pixels, error))
        return NULL;
    return new_picture(g_bytes_ref(bytes), encoded);
}

CfPicture *cf_picture_open(GBytes *bytes, GError **error) {
    return cf_picture_open_within(bytes, CF_PICTURE_MAX_PIXELS, error);
}

CfPicture *cf_picture_read(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = cf_file_read(path, CF_PICTURE_MAX_FILE, error);
    return bytes ? cf_picture_open(bytes, error) : NULL;
}

static bool split_image(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                        GError **error) {
    CfPixelRows rows = {encoded->width, encoded->height, encoded->bytes_per_pixel, 8,
                        encoded->data};
    return cf_raster_fill(raster, rows, error);
}

CfPicture *cf_picture_from_image(CfImage image) {
    static const CfDecoder plain_pixels = {.decode = split_image};
    size_t size = (size_t)image.width * image.height * image.channels;
    return new_picture(g_bytes_new_take(image.pixels, size),
                       (CfEncoded){image.pixels, size, "decoded", &plain_pixels, image.width,
                                   image.height, .orientation = 1,
                                   .bytes_per_pixel = image.channels});
}

CfPicture *cf_picture_laid_on(const CfPicture *under, CfImage image, CfSimilarity to_picture) {
    CfPicture *picture = cf_picture_from_image(image);
    picture->width = under->width;
    picture->height = under->height;
    picture->to_stored = chain(cf_similarity_invert(to_picture), picture->to_stored);
    return picture;
}

static void clear_source(void *source) {
    cf_raster_clear(&((Source *)source)->raster);
    cf_raster_clear(&((Source *)source)->field);
    g_bytes_unref(((Source *)source)->bytes);
}

void cf_picture_free(CfPicture *picture) {
    if (picture)
        g_rc_box_release_full(picture->source, clear_source);
    g_free(picture);
}

CfPoint cf_picture_pixel(const CfPicture *picture) {
    const CfEncoded *encoded = &picture->source->encoded;
    CfPoint stated = encoded->resolution;
    float oblong = fmaxf(stated.x / stated.y, stated.y / stated.x);
    if (!(picture->corrections & CF_SQUARE_PIXELS && oblong > LEAST_OBLONG &&
          oblong <= MOST_OBLONG))
        return (CfPoint){1, 1};
    CfPoint stored = {fmaxf(stated.y / stated.x, 1), fmaxf(stated.x / stated.y, 1)};
    return is_transposed(encoded) ? (CfPoint){stored.y, stored.x} : stored;
}

static void make_square(CfPicture *picture) {
    CfPoint pixel = cf_picture_pixel(picture);
    CfAffine map = picture->to_stored;
    picture->width = (int)lroundf(picture->width * pixel.x);
    picture->height = (int)lroundf(picture->height * pixel.y);
    picture->to_stored = (CfAffine){map.xx / pixel.x, map.xy / pixel.y, map.dx,
                                    map.yx / pixel.x, map.yy / pixel.y, map.dy};
}

CfPicture *cf_picture_corrected(const CfPicture *picture, CfCorrections corrections) {
    CfPicture *corrected = g_memdup2(picture, sizeof *picture);
    g_rc_box_acquire(corrected->source);
    corrected->corrections |= corrections;
    if (corrections & ~picture->corrections & CF_SQUARE_PIXELS)
        make_square(corrected);
    return corrected;
}

int cf_picture_width(const CfPicture *picture) {
    return picture->width;
}

int cf_picture_height(const CfPicture *picture) {
    return picture->height;
}

size_t cf_picture_room(const CfPicture *picture) {
    const CfEncoded *encoded = &picture->source->encoded;
    return MIN(COPIES * encoded->width * encoded->height, MOST_COPIED_PIXELS);
}

size_t cf_picture_memory(const CfPicture *picture) {
    const CfEncoded *encoded = &picture->source->encoded;
    size_t pixels = (encoded->width + 2 * CF_PLANE_SLACK) * (encoded->height + 2 * CF_PLANE_SLACK);
    int halvings = 1; /* they add a third to three planes */
    return pixels * (encoded->bytes_per_pixel + halvings + encoded->loader_bytes_per_pixel) +
           encoded->overhead + BYTES_PER_COPIED_PIXEL * cf_picture_room(picture);
}

int cf_picture_pages(const CfPicture *picture) {
    return MAX(picture->source->encoded.pages, 1);
}

static int shrink_for_step(const CfEncoded *encoded, float step) {
    float side = MAX(encoded->width, encoded->height);
    float most = encoded->decoder->shrinks ? fminf(step, side / FIRST_DECODED_SIDE) : 1;
    int shrink = 1;
    while (shrink < MAX_SHRINK && 2 * shrink <= most)
        shrink *= 2;
    return shrink;
}

static bool decode_for_step(Source *source, float step, GError **error) {
    int shrink = shrink_for_step(&source->encoded, step);
    if (source->shrink != 0 && source->shrink <= shrink)
        return true;
    if (source->shrink != 0) /* with room to spare, so that there is no third time */
        shrink = shrink_for_step(&source->encoded, step / 1.5f);
    cf_raster_clear(&source->raster);
    bool done = source->encoded.decoder->decode(&source->encoded, shrink, &source->raster, error);
    source->shrink = done ? shrink : 0;
    return done;
}

static CfRaster *raster_for_step(CfPicture *picture, float step, GError **error) {
    Source *source = picture->source;
    if (!(picture->corrections & CF_ONE_FIELD))
        return decode_for_step(source, step, error) ? &source->raster : NULL;
    bool is_ready =
        source->field.planes[0] || (decode_for_step(source, 1, error) &&
                                    cf_raster_take_field(&source->raster, &source->field, error));
    return is_ready ? &source->field : NULL;
}

float cf_picture_decoded_step(const CfPicture *picture) {
    return MAX(picture->source->shrink, 1);
}

bool cf_picture_warp(CfPicture *picture, CfSimilarity to_picture, CfImage *out, GError **error) {
    CfAffine to_stored = chain(to_picture, picture->to_stored);
    CfRaster *raster = raster_for_step(picture, cf_affine_step(to_stored), error);
    return raster &&
           cf_raster_warp(raster, to_stored, picture->corrections & CF_NO_COLOUR, out, error);
}

bool cf_picture_check_intact(const CfPicture *picture, CfPoint corner, CfPoint opposite,
                             GError **error) {
    const CfEncoded *encoded = &picture->source->encoded;
    CfAffine map = picture->to_stored;
    float lowest = map.dy + fmaxf(map.yx * corner.x + map.yy * corner.y,
                                  map.yx * opposite.x + map.yy * opposite.y);
    int lost = picture->source->raster.lost_rows;
    return lost == 0 || lowest <= encoded->height - lost ||
           cf_fail_damaged(error, encoded, "a part of the face is lost");
}
