/* dlib as a detector: its scores and its 5 or 68 points, put in Crossface's terms. */
#include "config.h"

#include "core/runtime/face/detector.h"

#ifdef HAVE_DLIB

#include "core/runtime/face/dlib_shim.h"
#include "core/runtime/network/weights.h"

#include <math.h>

typedef struct {
    CfDetector detector;
    CfDlib *shim;
} Dlib;

/* A logistic curve on which dlib's own threshold, 0, and its typical faces rank as YuNet's do. */
static const float SCORE_GAIN = 3, SCORE_BIAS = 0.5f;

static const float NOSE_BASE_Y = 0.72f; /* in the mean face */

static float confidence_of(float score) {
    return 1 / (1 + expf(-SCORE_GAIN * (score + SCORE_BIAS)));
}

static float score_of(float confidence) {
    return logf(confidence / (1 - confidence)) / SCORE_GAIN - SCORE_BIAS;
}

static CfPoint mean_of(const CfDlibFace *found, int first, int count) {
    CfPoint points[CF_DLIB_MAX_POINTS];
    for (int i = 0; i < count; i++)
        points[i] =
            (CfPoint){found->points[first + i][0] + 0.5f, found->points[first + i][1] + 0.5f};
    return cf_point_mean(points, count);
}

/* The iBUG numbering: six points round each eye, the nose's tip, the mouth's corners. */
static void place_from_68(const CfDlibFace *found, CfPoint *points) {
    static const int first[CF_LANDMARKS] = {36, 42, 30, 48, 54};
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = mean_of(found, first[i], i <= CF_RIGHT_EYE ? 6 : 1);
}

/* The corners of the eyes, the right one first, and the base of the nose. That base stands in for
 * the tip, at the tip's height; the mouth is the mean face's. */
static void place_from_5(const CfDlibFace *found, CfPoint *points) {
    CfPoint seen[] = {mean_of(found, 2, 2), mean_of(found, 0, 2), mean_of(found, 4, 1)};
    CfPoint mean[] = {cf_mean_face[CF_LEFT_EYE], cf_mean_face[CF_RIGHT_EYE], {0.5f, NOSE_BASE_Y}};
    CfSimilarity to_view = cf_similarity_fit(mean, seen, 3);
    memcpy(points, seen, sizeof seen);
    points[CF_NOSE].x += to_view.b * (NOSE_BASE_Y - cf_mean_face[CF_NOSE].y);
    points[CF_NOSE].y -= to_view.a * (NOSE_BASE_Y - cf_mean_face[CF_NOSE].y);
    for (int i = CF_LEFT_MOUTH; i <= CF_RIGHT_MOUTH; i++)
        points[i] = cf_similarity_apply(to_view, cf_mean_face[i]);
}

/* dlib's own box moves in coarse steps, so the box is drawn round the points. */
static void add_face(const CfDlibFace *found, void *faces) {
    CfPoint points[CF_LANDMARKS];
    (found->count == CF_DLIB_MAX_POINTS ? place_from_68 : place_from_5)(found, points);
    CfFace face = cf_face_from_points(points, CF_LANDMARKS);
    face.confidence = confidence_of(found->score);
    g_array_append_val(faces, face);
}

static bool detect(CfDetector *detector, const CfImage *view, float confidence, GArray *faces,
                   GError **error) {
    return cf_dlib_shim_detect(((Dlib *)detector)->shim, view->pixels, view->width, view->height,
                               score_of(confidence), add_face, faces) ||
           cf_fail(error, CF_ERROR_NO_MEMORY, "there is not enough memory to find faces");
}

static void free_dlib(CfDetector *detector) {
    cf_dlib_shim_free(((Dlib *)detector)->shim);
    g_free(detector);
}

/* The five-point file comes first: it is there by choice, and its licence is the freer. */
static char *find_predictor(GError **error) {
    static const char *const names[] = {"shape_predictor_5_face_landmarks.dat",
                                        "shape_predictor_68_face_landmarks.dat"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        const char *name = names[i % G_N_ELEMENTS(names)];
        g_autofree char *path = i < G_N_ELEMENTS(names)
                                    ? cf_weights_find(name, NULL)
                                    : g_build_filename("/usr/share/dlib", name, NULL);
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                        "dlib's landmarks are missing: install libdlib-data, or put %s in the "
                        "weights folder",
                        names[0]);
}

CfDetector *cf_dlib_open(GError **error) {
    g_autofree char *path = find_predictor(error);
    if (!path)
        return NULL;
    Dlib dlib = {{detect, free_dlib, .smallest_face = 72}, cf_dlib_shim_open(path)};
    if (!dlib.shim)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "%s is not a dlib predictor of 5 or 68 points", path);
    return g_memdup2(&dlib, sizeof dlib);
}

#else

CfDetector *cf_dlib_open(GError **error) {
    return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                        "this build has no dlib: install libdlib-dev and build again");
}

#endif
