#include "core/runtime/image/picture.h"

#include "core/runtime/base/file.h"
#include "core/runtime/image/format.h"

#include <math.h>

/* A picture is first decoded with at least this long a side. Reading its entropy code costs the
 * same at any scale, so the scale should serve the face as well as the search for it. */
enum { FIRST_DECODED_SIDE = 960, MAX_SHRINK = 8 };

/* A picture's patches may hold this many times its own pixels, up to a fixed number. Each pixel
 * of theirs, or of a restored copy, takes its three bytes and then its planes. */
enum { PATCH_COVER = 4, MOST_PATCH_PIXELS = 4 << 20, PATCH_BYTES_PER_PIXEL = 8 };

typedef struct {
    CfPicture *pixels;
    CfSimilarity to_patch;
    CfPoint centre;
    float radius;
} Patch;

struct CfPicture {
    GBytes *bytes;
    CfEncoded encoded;
    CfRaster raster;
    int shrink; /* of the raster; 0 while there is none */
    GSList *patches;
    size_t patch_pixels;
};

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
    CfPicture picture = {.bytes = g_bytes_ref(bytes), .encoded = encoded};
    return g_memdup2(&picture, sizeof picture);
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
    CfPicture picture = {.bytes = g_bytes_new_take(image.pixels, size),
                         .encoded = {image.pixels, size, "decoded", &plain_pixels, image.width,
                                     image.height, .orientation = 1,
                                     .bytes_per_pixel = image.channels}};
    return g_memdup2(&picture, sizeof picture);
}

static void free_patch(void *patch) {
    cf_picture_free(((Patch *)patch)->pixels);
    g_free(patch);
}

void cf_picture_free(CfPicture *picture) {
    if (!picture)
        return;
    cf_raster_clear(&picture->raster);
    cf_picture_drop_patches(picture);
    g_bytes_unref(picture->bytes);
    g_free(picture);
}

static bool is_transposed(const CfEncoded *encoded) {
    return encoded->orientation >= 5;
}

int cf_picture_width(const CfPicture *picture) {
    return is_transposed(&picture->encoded) ? picture->encoded.height : picture->encoded.width;
}

int cf_picture_height(const CfPicture *picture) {
    return is_transposed(&picture->encoded) ? picture->encoded.width : picture->encoded.height;
}

static size_t room_for_patches(const CfEncoded *encoded) {
    return MIN(PATCH_COVER * encoded->width * encoded->height, MOST_PATCH_PIXELS);
}

size_t cf_picture_memory(const CfPicture *picture) {
    const CfEncoded *encoded = &picture->encoded;
    size_t pixels = (encoded->width + 2 * CF_PLANE_SLACK) * (encoded->height + 2 * CF_PLANE_SLACK);
    int halvings = 1; /* they add a third to three planes */
    return pixels * (encoded->bytes_per_pixel + halvings + encoded->loader_bytes_per_pixel) +
           encoded->overhead + PATCH_BYTES_PER_PIXEL * room_for_patches(encoded);
}

int cf_picture_pages(const CfPicture *picture) {
    return MAX(picture->encoded.pages, 1);
}

/* The picture is never turned: EXIF orientation becomes part of each warp. */
static CfAffine as_stored(const CfEncoded *encoded, CfSimilarity to_upright) {
    float a = to_upright.a, b = to_upright.b, dx = to_upright.dx, dy = to_upright.dy;
    CfAffine map =
        is_transposed(encoded) ? (CfAffine){b, a, dy, a, -b, dx} : (CfAffine){a, -b, dx, b, a, dy};
    int turn = encoded->orientation;
    if (turn == 2 || turn == 3 || turn == 7 || turn == 8)
        map = (CfAffine){-map.xx, -map.xy, encoded->width - map.dx, map.yx, map.yy, map.dy};
    if (turn == 3 || turn == 4 || turn == 6 || turn == 7)
        map = (CfAffine){map.xx, map.xy, map.dx, -map.yx, -map.yy, encoded->height - map.dy};
    return map;
}

static int shrink_for_step(const CfPicture *picture, float step) {
    float side = MAX(picture->encoded.width, picture->encoded.height);
    float most = picture->encoded.decoder->shrinks ? fminf(step, side / FIRST_DECODED_SIDE) : 1;
    int shrink = 1;
    while (shrink < MAX_SHRINK && 2 * shrink <= most)
        shrink *= 2;
    return shrink;
}

static bool decode_for_step(CfPicture *picture, float step, GError **error) {
    int shrink = shrink_for_step(picture, step);
    if (picture->shrink != 0 && picture->shrink <= shrink)
        return true;
    if (picture->shrink != 0) /* with room to spare, so that there is no third time */
        shrink = shrink_for_step(picture, step / 1.5f);
    cf_raster_clear(&picture->raster);
    bool done =
        picture->encoded.decoder->decode(&picture->encoded, shrink, &picture->raster, error);
    picture->shrink = done ? shrink : 0;
    return done;
}

float cf_picture_decoded_step(const CfPicture *picture) {
    return MAX(picture->shrink, 1);
}

bool cf_picture_add_patch(CfPicture *picture, CfPicture *pixels, CfSimilarity to_picture,
                          CfPoint centre, float radius) {
    size_t total = picture->patch_pixels + pixels->encoded.width * pixels->encoded.height;
    if (total > room_for_patches(&picture->encoded)) {
        cf_picture_free(pixels);
        return false;
    }
    Patch patch = {pixels, cf_similarity_invert(to_picture), centre, radius};
    picture->patches = g_slist_prepend(picture->patches, g_memdup2(&patch, sizeof patch));
    picture->patch_pixels = total;
    return true;
}

void cf_picture_drop_patches(CfPicture *picture) {
    g_slist_free_full(g_steal_pointer(&picture->patches), free_patch);
    picture->patch_pixels = 0;
}

static const Patch *patch_at(const CfPicture *picture, CfPoint point) {
    const Patch *nearest = NULL;
    float least = 1; /* in radii */
    for (const GSList *link = picture->patches; link; link = link->next) {
        const Patch *patch = link->data;
        float distance = cf_point_distance(point, patch->centre) / patch->radius;
        nearest = distance < least ? patch : nearest;
        least = fminf(least, distance);
    }
    return nearest;
}

bool cf_picture_warp(CfPicture *picture, CfSimilarity to_picture, CfImage *out, GError **error) {
    CfPoint middle = {out->width / 2.f, out->height / 2.f};
    const Patch *patch = patch_at(picture, cf_similarity_apply(to_picture, middle));
    if (patch) {
        picture = patch->pixels;
        to_picture = cf_similarity_chain(to_picture, patch->to_patch);
    }
    return cf_picture_warp_unpatched(picture, to_picture, out, error);
}

bool cf_picture_warp_unpatched(CfPicture *picture, CfSimilarity to_picture, CfImage *out,
                               GError **error) {
    return decode_for_step(picture, cf_similarity_scale(to_picture), error) &&
           cf_raster_warp(&picture->raster, as_stored(&picture->encoded, to_picture), out, error);
}

bool cf_picture_check_intact(const CfPicture *picture, CfPoint corner, CfPoint opposite,
                             GError **error) {
    const CfEncoded *encoded = &picture->encoded;
    CfAffine map = as_stored(encoded, (CfSimilarity){.a = 1});
    float lowest = map.dy + fmaxf(map.yx * corner.x + map.yy * corner.y,
                                  map.yx * opposite.x + map.yy * opposite.y);
    int lost = picture->raster.lost_rows;
    return lost == 0 || lowest <= encoded->height - lost ||
           cf_fail_damaged(error, encoded, "a part of the face is lost");
}
