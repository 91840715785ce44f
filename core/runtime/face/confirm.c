/* A detector often fires on a face that is on its side or upside down, with less confidence and
 * with the points of an upright face. So a doubtful face is also seen in the other turns. */
#include "core/runtime/face/confirm.h"

#include "core/runtime/face/refine.h"
#include "core/runtime/face/region.h"

#include <math.h>

/* Upside-down faces reach this confidence only rarely. */
static const float SURELY_UPRIGHT = 0.91f;
/* A turned face must be this much more confident; its quick sighting may be this much less. */
static const float TURN_MARGIN = 0.02f, SIGHTING_SLACK = 0.05f;
static const float SETTLED = 0.25f, STILL = 0.03f; /* as change() measures */
static const float TILTED = 18;                    /* degrees */

enum { MAX_REFINEMENTS = 3, MAX_TILT_REFINEMENTS = 6 };

/* How far the points turned and scaled, as |a + ib - 1|. */
static float change(const CfFace *before, const CfFace *after) {
    CfSimilarity map = cf_similarity_fit(before->points, after->points, CF_LANDMARKS);
    return hypotf(map.a - 1, map.b);
}

static bool refine_until_settled(CfDetector *detector, CfPicture *picture, CfFace *face,
                                 GError **error) {
    for (int round = 0; round < MAX_REFINEMENTS; round++) {
        CfFace before = *face;
        if (!cf_face_refine(detector, picture, face, error))
            return false;
        if (face->confidence == 0 || change(&before, face) < SETTLED)
            break;
    }
    return true;
}

/* The most confident sighting of `face` that is not the same way up; else confidence 0. */
static bool see_turned(CfDetector *detector, CfPicture *picture, const CfFace *face, CfFace *best,
                       GError **error) {
    float side = 1.5f * fmaxf(face->width, face->height);
    int view = MAX(CF_SMALL_VIEW, 2.5f * detector->smallest_face);
    g_autoptr(GArray) seen = cf_faces_new();
    int own_turn = lroundf(cf_face_roll(face) / 90);
    for (int turn = own_turn + 1; turn < own_turn + 4; turn++) {
        CfRegion region = {cf_face_centre(face), side, side, side / view, 90 * turn, false};
        if (!cf_detect_in_region(detector, picture, region, CF_PLAUSIBLE, seen, error))
            return false;
    }
    best->confidence = 0;
    for (guint i = 0; i < seen->len; i++) {
        const CfFace *other = &g_array_index(seen, CfFace, i);
        if (other->confidence > best->confidence && cf_face_overlaps(face, other))
            *best = *other;
    }
    return true;
}

bool cf_face_confirm(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error) {
    if (!refine_until_settled(detector, picture, face, error))
        return false;
    if (face->confidence >= SURELY_UPRIGHT)
        return true;
    CfFace turned;
    if (!see_turned(detector, picture, face, &turned, error))
        return false;
    if (turned.confidence <= fmaxf(face->confidence - SIGHTING_SLACK, 0))
        return true;
    if (!refine_until_settled(detector, picture, &turned, error))
        return false;
    if (turned.confidence >= fmaxf(face->confidence + TURN_MARGIN, CF_CONVINCING))
        *face = turned;
    return true;
}

bool cf_face_confirm_again(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error) {
    CfFace again = *face;
    if (detector && !cf_face_confirm(detector, picture, &again, error))
        return false;
    if (again.confidence >= fminf(face->confidence, CF_CONVINCING))
        *face = again;
    return true;
}

bool cf_face_settle_tilt(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error) {
    if (fabsf(cf_face_roll(face)) < TILTED)
        return true;
    CfFace settled = *face;
    for (int round = 0; round < MAX_TILT_REFINEMENTS; round++) {
        CfFace next = settled;
        if (!cf_face_refine(detector, picture, &next, error))
            return false;
        if (next.confidence < settled.confidence - TURN_MARGIN || change(&settled, &next) < STILL)
            break;
        settled = next;
    }
    *face = settled;
    return true;
}
