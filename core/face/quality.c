#include "core/face/detector.h"

#include <math.h>

bool cf_face_assess(CfFace *face, G_GNUC_UNUSED CfPicture *picture, G_GNUC_UNUSED GError **error) {
    CfSimilarity pose = cf_similarity_fit(cf_mean_face, face->points, CF_LANDMARKS);
    face->quality = (CfQuality){.size = fminf(face->width, face->height),
                                .roll = atan2f(pose.b, pose.a) * 180 / G_PI};
    return true;
}

bool cf_face_check_usable(const CfFace *face, GError **error) {
    return face->quality.size >= 20 ||
           cf_fail(error, CF_ERROR_POOR_FACE, "the face is under 20 pixels wide");
}
