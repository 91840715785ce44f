/* From a picture to its faces: the search, and then each face's restoration and quality. */
#include "core/runtime/face/confirm.h"
#include "core/runtime/face/restore.h"
#include "core/runtime/face/search.h"

static const float COMPARABLE = 0.6f; /* of the largest face's size */

struct CfFinder {
    CfDetector *detector; /* NULL for a model that takes only eye points */
};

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

CfDetector *cf_finder_detector(const CfFinder *finder) {
    return finder->detector;
}

static bool fail_without_face(const CfPicture *picture, GError **error) {
    if (cf_picture_pages(picture) == 1)
        return cf_fail(error, CF_ERROR_NO_FACE, "no face was found in the picture");
    return cf_fail(
        error, CF_ERROR_NO_FACE,
        "no face was found on the first of the file's %d pages or frames, and the others "
        "are not read: send the one with the face alone",
        cf_picture_pages(picture));
}

/* The `most` largest of the wanted faces, and whether there are others. */
static GArray *find(CfFinder *finder, CfPicture *picture, CfWanted wanted, guint most,
                    bool *has_more, GError **error) {
    if (!finder->detector)
        return cf_fail_null(error, CF_ERROR_NO_FACE,
                            "this model has no face detector: give the eye points");
    cf_picture_drop_patches(picture);
    bool left_out = false;
    g_autoptr(GArray) faces = cf_search_faces(finder->detector, picture, wanted, &left_out, error);
    if (!faces || (faces->len == 0 && !fail_without_face(picture, error)))
        return NULL;
    *has_more = faces->len > most || (left_out && wanted.least_share == 0);
    g_array_set_size(faces, MIN(faces->len, most));
    for (guint i = 0; i < faces->len; i++) {
        CfFace *face = &g_array_index(faces, CfFace, i);
        if (!cf_restore_face(finder->detector, picture, face, error) ||
            !cf_face_settle_tilt(finder->detector, picture, face, error) ||
            !cf_face_assess(face, picture, error) || !cf_face_check_intact(face, picture, error))
            return NULL;
    }
    return g_steal_pointer(&faces);
}

GArray *cf_finder_find(CfFinder *finder, CfPicture *picture, int limit, bool *left_out,
                       GError **error) {
    guint most = MAX(limit, 1);
    return find(finder, picture, (CfWanted){most + 1, 0}, most, left_out, error);
}

bool cf_finder_find_one(CfFinder *finder, CfPicture *picture, bool take_largest, CfFace *face,
                        GError **error) {
    bool several = false;
    g_autoptr(GArray) faces =
        find(finder, picture, (CfWanted){take_largest ? 1 : 2, COMPARABLE}, 1, &several, error);
    if (!faces)
        return false;
    *face = g_array_index(faces, CfFace, 0);
    return !several || cf_fail(error, CF_ERROR_SEVERAL_FACES,
                               "the picture has several faces of comparable size");
}
