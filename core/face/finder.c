#include "core/face/refine.h"

#include <math.h>

struct CfFinder {
    CfDetector *detector; /* NULL for a model that takes only eye points */
};

typedef struct {
    int side;
    float share;
} Look;

static const Look looks[] = {{256, 1}, {160, 0.7f}, {640, 1}};

CfFinder *cf_finder_open(CfDetectorKind kind, const char *provider, GError **error) {
    CfFinder finder = {NULL};
    if (kind == CF_DETECTOR_DLIB)
        finder.detector = cf_dlib_open(error);
    if (kind == CF_DETECTOR_YUNET)
        finder.detector = cf_yunet_open(provider, error);
    return finder.detector || kind == CF_DETECTOR_NONE ? g_memdup2(&finder, sizeof finder) : NULL;
}

void cf_finder_free(CfFinder *finder) {
    if (finder && finder->detector)
        finder->detector->free(finder->detector);
    g_free(finder);
}

static int largest_first(const void *a, const void *b) {
    const CfFace *first = a, *second = b;
    float gap = second->width * second->height - first->width * first->height;
    return (gap > 0) - (gap < 0);
}

static bool take_look(CfDetector *detector, CfPicture *picture, Look look, GArray *faces,
                      GError **error) {
    float width = cf_picture_width(picture), height = cf_picture_height(picture);
    float step = fmaxf(width, height) / (look.side * look.share);
    g_auto(CfImage) view = cf_image_new(32 * ceilf(width / step / look.share / 32 - 0.01f),
                                        32 * ceilf(height / step / look.share / 32 - 0.01f), 3);
    CfSimilarity to_picture = cf_similarity_pinned(
        step, 0, (CfPoint){view.width / 2.f, view.height / 2.f}, (CfPoint){width / 2, height / 2});
    if (!cf_picture_warp(picture, to_picture, &view, error) ||
        !detector->detect(detector, &view, 1, 0.55f, &faces, error))
        return false;
    for (guint i = 0; i < faces->len; i++)
        cf_face_move(&g_array_index(faces, CfFace, i), to_picture);
    return true;
}

GArray *cf_finder_find(CfFinder *finder, CfPicture *picture, int limit, GError **error) {
    if (!finder->detector)
        return cf_fail_null(error, CF_ERROR_NO_FACE,
                            "this model has no face detector: give the eye points");
    g_autoptr(GArray) faces = cf_faces_new();
    for (size_t i = 0; i < G_N_ELEMENTS(looks) && faces->len == 0; i++)
        if (!take_look(finder->detector, picture, looks[i], faces, error))
            return NULL;
    if (faces->len == 0)
        return cf_fail_null(error, CF_ERROR_NO_FACE, "no face was found in the picture");
    g_array_sort(faces, largest_first);
    g_array_set_size(faces, MIN(faces->len, (guint)limit));
    for (guint i = 0; i < faces->len; i++) {
        CfFace *face = &g_array_index(faces, CfFace, i);
        if (!cf_face_refine(finder->detector, picture, face, error) ||
            !cf_face_assess(face, picture, error))
            return NULL;
    }
    return g_steal_pointer(&faces);
}

bool cf_finder_find_one(CfFinder *finder, CfPicture *picture, bool take_largest, CfFace *face,
                        GError **error) {
    g_autoptr(GArray) faces = cf_finder_find(finder, picture, take_largest ? 1 : 2, error);
    if (!faces)
        return false;
    *face = g_array_index(faces, CfFace, 0);
    if (faces->len > 1 && g_array_index(faces, CfFace, 1).quality.size > 0.6f * face->quality.size)
        return cf_fail(error, CF_ERROR_SEVERAL_FACES,
                       "the picture has several faces of comparable size");
    return true;
}
