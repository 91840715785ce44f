#include "core/runtime/face/refine.h"

#include "core/runtime/face/region.h"

#include <math.h>

/* A small face is only blur at the usual side, so it is first seen in a smaller crop. */
enum { SMALL_FACE = 72 };

static const float FACE_SHARE = 0.7f; /* of the crop's side, taken by the mean face's square */
static const float MIN_CONFIDENCE = 0.15f;
static const float LEAST_SPREAD = 25; /* of grey levels; only a dim or flat face has less */

static CfSimilarity crop_to_picture(const CfFace *face, int side) {
    CfPoint points[CF_LANDMARKS];
    for (int i = 0; i < CF_LANDMARKS; i++)
        points[i] = (CfPoint){side * (0.5f + FACE_SHARE * (cf_mean_face[i].x - 0.5f)),
                              side * (0.5f + FACE_SHARE * (cf_mean_face[i].y - 0.55f))};
    return cf_similarity_invert(cf_similarity_fit(face->points, points, CF_LANDMARKS));
}

static CfFace mirror_face(CfFace face, int side) {
    static const int opposite[] = {CF_RIGHT_EYE, CF_LEFT_EYE, CF_NOSE, CF_RIGHT_MOUTH,
                                   CF_LEFT_MOUTH};
    CfFace mirror = face;
    mirror.x = side - face.x - face.width;
    for (int i = 0; i < CF_LANDMARKS; i++)
        mirror.points[opposite[i]] = (CfPoint){side - face.points[i].x, face.points[i].y};
    return mirror;
}

/* The crop may hold neighbours too. */
static const CfFace *central_face(const GArray *faces, int side) {
    CfPoint centre = {side / 2.f, side / 2.f};
    for (guint i = 0; i < faces->len; i++) {
        const CfFace *face = &g_array_index(faces, CfFace, i);
        if (cf_point_distance(cf_face_centre(face), centre) < side / 5.f)
            return face;
    }
    return NULL;
}

static bool refine_at(CfDetector *detector, CfPicture *picture, int side, CfFace *face,
                      GError **error) {
    CfSimilarity to_picture = crop_to_picture(face, side);
    g_auto(CfImage) crop = cf_image_new(side, side, 3);
    if (!cf_picture_warp(picture, to_picture, &crop, error))
        return false;
    cf_region_stretch(&crop, LEAST_SPREAD);
    g_auto(CfImage) mirror = cf_image_mirrored(&crop);
    g_autoptr(GArray) in_crop = cf_faces_new();
    g_autoptr(GArray) in_mirror = cf_faces_new();
    if (!cf_detect_each(detector, (CfImage[]){crop, mirror}, 2, MIN_CONFIDENCE,
                        (GArray *[]){in_crop, in_mirror}, error))
        return false;
    const CfFace *plain = central_face(in_crop, side), *mirrored = central_face(in_mirror, side);
    if (plain && mirrored) {
        *face = mirror_face(*mirrored, side);
        cf_face_blend(face, plain, 0.5f);
        face->confidence = (plain->confidence + mirrored->confidence) / 2;
        cf_face_move(face, to_picture);
    } else {
        face->confidence = 0;
    }
    return true;
}

bool cf_face_refine(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error) {
    if (face->width >= SMALL_FACE || 2 * detector->smallest_face > CF_SMALL_VIEW)
        return refine_at(detector, picture, CF_CLOSE_VIEW, face, error);
    if (!refine_at(detector, picture, CF_SMALL_VIEW, face, error))
        return false;
    CfFace closer = *face;
    if (!refine_at(detector, picture, CF_CLOSE_VIEW, &closer, error))
        return false;
    float confidence = fmaxf(face->confidence, closer.confidence);
    if (closer.confidence > 0)
        cf_face_blend(face, &closer, face->confidence > 0 ? 0.5f : 1);
    face->confidence = confidence;
    return true;
}
