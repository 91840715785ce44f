#include "core/runtime/face/quality.h"

#include <math.h>

enum { CROP_SIDE = 48, WIDE_LAG = 4 };

static const float MIN_SHARPNESS = 0.07f, MAX_YAW = 85;

/* The tip of the nose stands this far before the face, in distances between the eyes. */
static const float NOSE_DEPTH = 0.5f;

/* With E(n) the mean square difference of pixels n apart, n^2 E(1) / E(n) is n for sharp edges and
 * 1 for slow ramps, whatever the contrast. `step` is the direction, in bytes. */
static float sharpness_along(const CfImage *crop, int step) {
    int near = 0, wide = 1;
    for (int y = 0; y < CROP_SIDE - WIDE_LAG; y++)
        for (int x = 0; x < CROP_SIDE - WIDE_LAG; x++) {
            const uint8_t *pixel = crop->pixels + y * CROP_SIDE + x;
            int near_change = pixel[2 * step] - pixel[step];
            int wide_change = pixel[WIDE_LAG * step] - pixel[0];
            near += near_change * near_change;
            wide += wide_change * wide_change;
        }
    float rounding = (CROP_SIDE - WIDE_LAG) * (CROP_SIDE - WIDE_LAG) / 6.f; /* to 8 bits, twice */
    float ratio = WIDE_LAG * WIDE_LAG * (near - rounding) / wide;
    return CLAMP((ratio - 1) / (WIDE_LAG - 1), 0, 1);
}

/* From the brows to the mouth, and in the worse direction, since motion smears along one. */
static bool measure_sharpness(CfFace *face, CfPicture *picture, GError **error) {
    CfSimilarity pose = cf_similarity_fit(cf_mean_face, face->points, CF_LANDMARKS);
    float step = 0.6f / CROP_SIDE;
    CfSimilarity to_picture = cf_similarity_pinned(step * pose.a, step * pose.b,
                                                   (CfPoint){CROP_SIDE / 2.f, CROP_SIDE / 2.f},
                                                   cf_point_mean(face->points, CF_LANDMARKS));
    g_auto(CfImage) crop = cf_image_new(CROP_SIDE, CROP_SIDE, 1);
    if (!cf_picture_warp(picture, to_picture, &crop, error))
        return false;
    face->quality.sharpness = fminf(sharpness_along(&crop, 1), sharpness_along(&crop, CROP_SIDE));
    return true;
}

/* Turning moves the nose off the line from the eyes to the mouth by depth sin(yaw), and narrows
 * the eyes by cos(yaw). Positive is towards the viewer's right. */
static float yaw_of(const CfPoint *points) {
    CfPoint eyes = cf_point_mean(points, 2), mouth = cf_point_mean(points + CF_LEFT_MOUTH, 2);
    CfPoint axis = {mouth.x - eyes.x, mouth.y - eyes.y}, nose = points[CF_NOSE];
    CfPoint left = points[CF_LEFT_EYE], right = points[CF_RIGHT_EYE];
    float offset = (nose.x - eyes.x) * axis.y - (nose.y - eyes.y) * axis.x;
    float span = (right.x - left.x) * axis.y - (right.y - left.y) * axis.x;
    return atan2f(offset, NOSE_DEPTH * fmaxf(span, 0)) * 180 / G_PI;
}

bool cf_face_assess(CfFace *face, CfPicture *picture, GError **error) {
    float roll = cf_face_roll(face);
    face->quality = (CfQuality){.size = lroundf(roll / 90) % 2 ? face->height : face->width,
                                .yaw = face->from_eyes ? 0 : yaw_of(face->points),
                                .roll = roll};
    return measure_sharpness(face, picture, error);
}

bool cf_face_check_usable(const CfFace *face, GError **error) {
    CfQuality quality = face->quality;
    if (quality.size < CF_MIN_FACE_SIZE)
        return cf_fail(error, CF_ERROR_POOR_FACE,
                       "the face is too small: it is %d pixels wide, and must be at least %d; "
                       "use a closer or larger picture",
                       (int)quality.size, CF_MIN_FACE_SIZE);
    if (quality.sharpness < MIN_SHARPNESS)
        return cf_fail(error, CF_ERROR_POOR_FACE,
                       "the face is too blurred: its sharpness is %.3f, and must be at least %g; "
                       "use a picture that is in focus and not enlarged",
                       quality.sharpness, MIN_SHARPNESS);
    if (fabsf(quality.yaw) > MAX_YAW)
        return cf_fail(error, CF_ERROR_POOR_FACE,
                       "the face is in profile: it is turned by %.0f degrees, and the limit is %g; "
                       "use a picture from the front",
                       fabsf(quality.yaw), MAX_YAW);
    return true;
}

bool cf_face_check_intact(const CfFace *face, const CfPicture *picture, GError **error) {
    return cf_picture_check_intact(picture, (CfPoint){face->x, face->y},
                                   (CfPoint){face->x + face->width, face->y + face->height}, error);
}
