#include "core/runtime/face/finder.h"

#include "core/runtime/face/confirm.h"
#include "core/runtime/face/quality.h"
#include "core/runtime/face/refine.h"
#include "core/runtime/face/search.h"

static const float COMPARABLE = 0.6f; /* of the largest face's size */

static const float MIN_EYE_DISTANCE = 4;

/* At given eye points, real photos reach 0.85 and things other than animals stay below 0.45. */
static const float LEAST_CONFIDENCE[] = {[CF_VISIBLE_FAINTLY] = 0.45f, [CF_VISIBLE_CLEARLY] = 0.6f};

struct CfFinder {
    CfDetector *detector; /* NULL for a model that takes only eye points */
    int revision;
};

CfFinder *cf_finder_open(CfDetectorKind kind, int revision, const char *provider, GError **error) {
    CfFinder finder = {NULL, revision};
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

static bool fail_without_face(const CfPicture *picture, GError **error) {
    if (cf_picture_pages(picture) == 1)
        return cf_fail(error, CF_ERROR_NO_FACE, "no face was found in the picture");
    return cf_fail(
        error, CF_ERROR_NO_FACE,
        "no face was found on the first of the file's %d pages or frames, and the others "
        "are not read: send the one with the face alone",
        cf_picture_pages(picture));
}

static bool assess(CfFaceView *view, GError **error) {
    return cf_face_assess(&view->face, view->picture, error) &&
           cf_face_check_intact(&view->face, view->frame, error);
}

static GArray *open_views(CfDetector *detector, CfFrame *frame, const GArray *faces, guint count,
                          GError **error) {
    g_autoptr(GArray) views = cf_face_views_new(count);
    for (guint i = 0; i < count; i++) {
        CfFaceView *view = &g_array_index(views, CfFaceView, i);
        if (!cf_face_view_open(frame, detector, &g_array_index(faces, CfFace, i), view, error) ||
            !cf_face_settle_tilt(detector, view->picture, &view->face, error) ||
            !assess(view, error))
            return NULL;
    }
    return g_steal_pointer(&views);
}

/* The `most` largest of the wanted faces, and whether there are others. */
static GArray *find(CfFinder *finder, CfPicture *picture, CfWanted wanted, guint most,
                    bool *has_more, GError **error) {
    if (!finder->detector)
        return cf_fail_null(error, CF_ERROR_NO_FACE,
                            "this model has no face detector: give the eye points");
    g_auto(CfFrame) frame = cf_frame_of(picture, finder->revision);
    bool left_out = false;
    g_autoptr(GArray) faces =
        cf_frame_measure(&frame, error)
            ? cf_search_faces(finder->detector, &frame, wanted, &left_out, error)
            : NULL;
    if (!faces || (faces->len == 0 && !fail_without_face(picture, error)))
        return NULL;
    *has_more = faces->len > most || (left_out && wanted.least_share == 0);
    return open_views(finder->detector, &frame, faces, MIN(faces->len, most), error);
}

GArray *cf_finder_find(CfFinder *finder, CfPicture *picture, int limit, bool *left_out,
                       GError **error) {
    guint most = MAX(limit, 1);
    return find(finder, picture, (CfWanted){most + 1, 0}, most, left_out, error);
}

bool cf_finder_find_one(CfFinder *finder, CfPicture *picture, bool take_largest, CfFaceView *view,
                        GError **error) {
    bool several = false;
    g_autoptr(GArray) views =
        find(finder, picture, (CfWanted){take_largest ? 1 : 2, COMPARABLE}, 1, &several, error);
    if (!views)
        return false;
    *view = g_array_index(views, CfFaceView, 0);
    g_array_index(views, CfFaceView, 0) = (CfFaceView){0};
    return !several || cf_fail(error, CF_ERROR_SEVERAL_FACES,
                               "the picture has several faces of comparable size");
}

bool cf_face_from_eyes(CfPicture *picture, int revision, const CfPoint eyes[2], CfFaceView *view,
                       GError **error) {
    int width = cf_picture_width(picture), height = cf_picture_height(picture);
    for (int i = 0; i < 2; i++)
        if (!(eyes[i].x >= 0 && eyes[i].x <= width && eyes[i].y >= 0 && eyes[i].y <= height))
            return cf_fail(error, CF_ERROR_INVALID,
                           "eye %d, at %g,%g, is outside the picture of %d x %d pixels", i + 1,
                           eyes[i].x, eyes[i].y, width, height);
    if (cf_point_distance(eyes[0], eyes[1]) < MIN_EYE_DISTANCE)
        return cf_fail(error, CF_ERROR_INVALID,
                       "the eyes are less than %g pixels apart: give them in pixels",
                       MIN_EYE_DISTANCE);
    g_auto(CfFrame) frame = cf_frame_of(picture, revision);
    CfPoint pixel = cf_picture_pixel(frame.picture);
    CfFace face = cf_face_from_points((CfPoint[]){{eyes[0].x * pixel.x, eyes[0].y * pixel.y},
                                                  {eyes[1].x * pixel.x, eyes[1].y * pixel.y}},
                                      2);
    face.from_eyes = true;
    face.confidence = 1;
    /* Assessed first too, so that the face and not the tests for faults sets the decoded scale. */
    return cf_face_assess(&face, frame.picture, error) && cf_frame_measure(&frame, error) &&
           cf_face_view_open(&frame, NULL, &face, view, error) && assess(view, error);
}

bool cf_face_check_present(CfFinder *finder, const CfFaceView *view, CfVisibility visibility,
                           GError **error) {
    const CfFace *face = &view->face;
    CfDetector *detector = finder ? finder->detector : NULL;
    if (!detector || visibility == CF_VISIBLE_UNKNOWN ||
        face->quality.size < detector->smallest_face)
        return true;
    if (!face->from_eyes)
        return visibility == CF_VISIBLE_FAINTLY || face->confidence >= CF_CONVINCING ||
               cf_fail(error, CF_ERROR_POOR_FACE,
                       "this may not be a face: the detector's confidence is %.2f, and must be at "
                       "least %g; use a clearer picture, or give the eye points",
                       face->confidence, CF_CONVINCING);
    CfFace seen = *face;
    if (!cf_face_refine(detector, view->picture, &seen, error))
        return false;
    return seen.confidence >= LEAST_CONFIDENCE[visibility] ||
           cf_fail(error, CF_ERROR_POOR_FACE,
                   "no face is seen at the eye points: put them on the eyes, first the one on the "
                   "viewer's left, or use a picture that shows the whole face");
}
