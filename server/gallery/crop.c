/* A crop is a little-endian GVariant: the detector that placed the points, whether they were given
 * eyes instead, the points in the crop's coordinates, and each band's name and JPEG.
 *
 * Pixels are copied one for one unless the face is larger than any feature needs, and are turned
 * only by right angles, so that embedding the crop resamples them no more than the first time. */
#include "server/gallery/crop.h"

#include <math.h>

#define CROP_TYPE "(yba(dd)a(say))"

/* In pixels, and then in distances between the eyes, measured from their middle. */
static const float LARGEST_EYE_DISTANCE = 64, BESIDE = 2, ABOVE = 2.1f, BELOW = 2.4f;

/* Many times what crop_make() gives: an imported crop may hold any picture. */
enum { MAX_CROP_PIXELS = 1 << 20 };

static float distance(CfPoint a, CfPoint b) {
    return hypotf(a.x - b.x, a.y - b.y);
}

static CfPoint middle(CfPoint a, CfPoint b) {
    return (CfPoint){(a.x + b.x) / 2, (a.y + b.y) / 2};
}

/* Where the crop lies, and its size. It stops at the picture's edges. */
static CfSimilarity place_crop(const CfPicture *picture, const CfFace *face, int *width,
                               int *height) {
    CfPoint left = face->points[CF_LEFT_EYE], right = face->points[CF_RIGHT_EYE];
    CfPoint mouth = middle(face->points[CF_LEFT_MOUTH], face->points[CF_RIGHT_MOUTH]);
    /* A turned head has its eyes closer together, but is as tall. */
    float unit = fmaxf(distance(left, right), distance(middle(left, right), mouth) / 1.2f);
    float scale = fmaxf(1, unit / LARGEST_EYE_DISTANCE);
    float turn = roundf(atan2f(right.y - left.y, right.x - left.x) / G_PI_2) * G_PI_2;
    CfSimilarity map = {scale * roundf(cosf(turn)), scale * roundf(sinf(turn)), 0, 0};
    CfSimilarity back = cf_similarity_invert(map);
    CfPoint centre = cf_similarity_apply(back, middle(left, right));
    CfPoint far =
        cf_similarity_apply(back, (CfPoint){cf_picture_width(picture), cf_picture_height(picture)});
    unit /= scale;
    CfPoint first = {roundf(fmaxf(centre.x - BESIDE * unit, fminf(far.x, 0))),
                     roundf(fmaxf(centre.y - ABOVE * unit, fminf(far.y, 0)))};
    *width = (int)fmaxf(1, roundf(fminf(centre.x + BESIDE * unit, fmaxf(far.x, 0)) - first.x));
    *height = (int)fmaxf(1, roundf(fminf(centre.y + BELOW * unit, fmaxf(far.y, 0)) - first.y));
    CfPoint origin = cf_similarity_apply(map, first);
    return (CfSimilarity){map.a, map.b, origin.x, origin.y};
}

/* A small face is enlarged for its features, and so are the JPEG's errors. */
static int jpeg_quality(const CfImage *image) {
    return CLAMP(107 - image->width / 18, 93, 100);
}

static GBytes *cut_band(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *first,
                        int band, CfSimilarity map, CfImage *image, GError **error) {
    g_auto(CfFaceView) view = {0};
    if (!cf_capture_view(recipe, capture, first, band, &view, error))
        return NULL;
    float scale = (float)cf_picture_width(view.picture) / cf_picture_width(first->picture);
    map = (CfSimilarity){map.a * scale, map.b * scale, map.dx * scale, map.dy * scale};
    return cf_picture_warp(view.picture, map, image, error)
               ? cf_image_encode_jpeg(image, jpeg_quality(image), error)
               : NULL;
}

static GVariant *pack_points(const CfFace *face, CfSimilarity to_crop) {
    GVariantBuilder points = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(dd)"));
    for (int i = 0; i < CF_LANDMARKS; i++) {
        CfPoint point = cf_similarity_apply(to_crop, face->points[i]);
        g_variant_builder_add(&points, "(dd)", (double)point.x, (double)point.y);
    }
    return g_variant_builder_end(&points);
}

GBytes *crop_make(const CfRecipe *recipe, const CfCapture *capture, const CfFaceView *view,
                  GError **error) {
    const CfFace *face = &view->face;
    int width = 0, height = 0;
    CfSimilarity map = place_crop(view->picture, face, &width, &height);
    g_auto(CfImage) image = cf_image_new(width, height, 3);
    g_auto(GVariantBuilder) bands = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(say)"));
    for (int band = 0; band < MAX(recipe->band_count, 1); band++) {
        g_autoptr(GBytes) jpeg = cut_band(recipe, capture, view, band, map, &image, error);
        if (!jpeg)
            return NULL;
        g_variant_builder_add(&bands, "(s@ay)", recipe->band_count ? recipe->bands[band] : "",
                              g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, jpeg, true));
    }
    g_autoptr(GVariant) crop = g_variant_ref_sink(
        g_variant_new("(yb@a(dd)@a(say))", recipe->detector, face->from_eyes,
                      pack_points(face, cf_similarity_invert(map)), g_variant_builder_end(&bands)));
    return g_bytes_new(g_variant_get_data(crop), g_variant_get_size(crop));
}

typedef struct {
    uint8_t detector;
    CfFace face;
    GVariant *bands;
} Unpacked;

static void unpacked_clear(Unpacked *crop) {
    g_clear_pointer(&crop->bands, g_variant_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unpacked, unpacked_clear)

static bool unpack_points(GVariant *points, CfFace *face) {
    if (g_variant_n_children(points) != CF_LANDMARKS)
        return false;
    for (int i = 0; i < CF_LANDMARKS; i++) {
        double x = 0, y = 0;
        g_variant_get_child(points, i, "(dd)", &x, &y);
        if (!(fabs(x) < 1e4 && fabs(y) < 1e4))
            return false;
        face->points[i] = (CfPoint){(float)x, (float)y};
    }
    return distance(face->points[CF_LEFT_EYE], face->points[CF_RIGHT_EYE]) >= 1;
}

static bool unpack(GBytes *bytes, Unpacked *crop, GError **error) {
    if (g_bytes_get_size(bytes) > MAX_CROP_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "crop: larger than the limit of %d bytes",
                       MAX_CROP_BYTES);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(CROP_TYPE), bytes, false));
    g_autoptr(GVariant) points = NULL;
    gboolean from_eyes = false;
    g_variant_get(whole, "(yb@a(dd)@a(say))", &crop->detector, &from_eyes, &points, &crop->bands);
    crop->face.from_eyes = from_eyes;
    size_t bands = g_variant_n_children(crop->bands);
    return (bands >= 1 && bands <= CF_MAX_BANDS && unpack_points(points, &crop->face)) ||
           cf_fail(error, CF_ERROR_INVALID, "crop: not one that an export gave");
}

bool crop_check(GBytes *crop, GError **error) {
    g_auto(Unpacked) unpacked = {0};
    return unpack(crop, &unpacked, error);
}

static GBytes *band_picture(const Unpacked *crop, const char *band, GError **error) {
    for (size_t i = 0; i < g_variant_n_children(crop->bands); i++) {
        const char *name = NULL;
        g_autoptr(GVariant) jpeg = NULL;
        g_variant_get_child(crop->bands, i, "(&s@ay)", &name, &jpeg);
        if (!band || g_ascii_strcasecmp(name, band) == 0)
            return g_bytes_new(g_variant_get_data(jpeg), g_variant_get_size(jpeg));
    }
    return cf_fail_null(error, CF_ERROR_MISSING_BAND, "the crop has no band '%s'", band);
}

GBytes *crop_picture(GBytes *crop, const char *band, CfPoint eyes[2], GError **error) {
    g_auto(Unpacked) unpacked = {0};
    if (!unpack(crop, &unpacked, error))
        return NULL;
    if (eyes) {
        eyes[0] = unpacked.face.points[CF_LEFT_EYE];
        eyes[1] = unpacked.face.points[CF_RIGHT_EYE];
    }
    return band_picture(&unpacked, band, error);
}

static bool open_bands(const Unpacked *crop, const CfRecipe *recipe, CfCapture *capture,
                       GError **error) {
    for (int band = 0; band < MAX(recipe->band_count, 1); band++) {
        g_autoptr(GBytes) jpeg =
            band_picture(crop, recipe->band_count ? recipe->bands[band] : NULL, error);
        capture->pictures[band] =
            jpeg ? cf_picture_open_within(jpeg, MAX_CROP_PIXELS, error) : NULL;
        if (!capture->pictures[band])
            return false;
    }
    return true;
}

/* Detectors differ in where they put the points, and the model's probes will have its own
 * detector's. The stored points stand if it finds no face there. */
static CfFaceView view_for(const Unpacked *crop, const CfModel *model, const CfExtractor *extractor,
                           const CfCapture *capture) {
    const CfPoint *known = crop->face.points;
    float reach = distance(known[CF_LEFT_EYE], known[CF_RIGHT_EYE]) / 2;
    g_auto(CfFaceView) found = {0};
    bool moved = !crop->face.from_eyes && crop->detector != model->recipe.detector &&
                 cf_extractor_locate(extractor, capture, &found, NULL) &&
                 distance(found.face.points[CF_LEFT_EYE], known[CF_LEFT_EYE]) < reach &&
                 distance(found.face.points[CF_RIGHT_EYE], known[CF_RIGHT_EYE]) < reach;
    return moved ? cf_face_view_copy(&found)
                 : cf_face_view_plain(capture->pictures[0], &crop->face);
}

bool crop_embed(GBytes *crop, const CfModel *model, const CfExtractor *extractor, int modality,
                float *embedding, GError **error) {
    g_auto(Unpacked) unpacked = {0};
    CfCapture capture = {.take_largest = true};
    bool embedded =
        unpack(crop, &unpacked, error) && open_bands(&unpacked, &model->recipe, &capture, error);
    if (embedded) {
        g_auto(CfFaceView) view = view_for(&unpacked, model, extractor, &capture);
        embedded = cf_model_embed(model, extractor, modality, &capture, &view, embedding, error);
    }
    for (int band = 0; band < CF_MAX_BANDS; band++)
        g_clear_pointer(&capture.pictures[band], cf_picture_free);
    return embedded;
}
