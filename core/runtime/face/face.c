#include "core/runtime/face/restore.h"

#include <math.h>

const CfPoint cf_mean_face[CF_LANDMARKS] = {{.31557f, .46157f},
                                            {.68262f, .46157f},
                                            {.50026f, .64051f},
                                            {.34947f, .82469f},
                                            {.65344f, .82469f}};

/* The box that YuNet draws round that face. */
static const CfFace mean_box = {.x = .11f, .y = .05f, .width = .78f, .height = 1.03f};

static const float MIN_EYE_DISTANCE = 4;

GArray *cf_faces_new(void) {
    return g_array_new(false, false, sizeof(CfFace));
}

/* By the share of the smaller box, so that a part of a face does not count as another. */
bool cf_face_overlaps(const CfFace *a, const CfFace *b) {
    float width = fminf(a->x + a->width, b->x + b->width) - fmaxf(a->x, b->x);
    float height = fminf(a->y + a->height, b->y + b->height) - fmaxf(a->y, b->y);
    float smaller = fminf(a->width * a->height, b->width * b->height);
    return width > 0 && width * height > smaller / 2;
}

CfFace *cf_faces_overlapping(const GArray *faces, const CfFace *face) {
    for (guint i = 0; i < faces->len; i++)
        if (cf_face_overlaps(&g_array_index(faces, CfFace, i), face))
            return &g_array_index(faces, CfFace, i);
    return NULL;
}

void cf_face_blend(CfFace *face, const CfFace *other, float share) {
    face->x += share * (other->x - face->x);
    face->y += share * (other->y - face->y);
    face->width += share * (other->width - face->width);
    face->height += share * (other->height - face->height);
    for (int i = 0; i < CF_LANDMARKS; i++) {
        face->points[i].x += share * (other->points[i].x - face->points[i].x);
        face->points[i].y += share * (other->points[i].y - face->points[i].y);
    }
}

CfPoint cf_face_centre(const CfFace *face) {
    return (CfPoint){face->x + face->width / 2, face->y + face->height / 2};
}

void cf_face_move(CfFace *face, CfSimilarity map) {
    CfPoint centre = cf_similarity_apply(map, cf_face_centre(face));
    float scale = cf_similarity_scale(map);
    float width = scale * face->width, height = scale * face->height;
    bool on_its_side = fabsf(map.b) > fabsf(map.a);
    face->width = on_its_side ? height : width;
    face->height = on_its_side ? width : height;
    face->x = centre.x - face->width / 2;
    face->y = centre.y - face->height / 2;
    for (int i = 0; i < CF_LANDMARKS; i++)
        face->points[i] = cf_similarity_apply(map, face->points[i]);
}

CfFace cf_face_round(const CfPoint *points, int count) {
    CfFace face = mean_box;
    memcpy(face.points, cf_mean_face, sizeof cf_mean_face);
    cf_face_move(&face, cf_similarity_fit(cf_mean_face, points, count));
    memcpy(face.points, points, count * sizeof *points);
    return face;
}

bool cf_face_from_eyes(CfPicture *picture, const CfPoint eyes[2], CfFace *face, GError **error) {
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
    *face = cf_face_round(eyes, 2);
    face->from_eyes = true;
    face->confidence = 1;
    cf_picture_drop_patches(picture);
    /* Assessed first too, so that the face and not the test for faults sets the decoded scale. */
    return cf_face_assess(face, picture, error) && cf_restore_face(NULL, picture, face, error) &&
           cf_face_assess(face, picture, error) && cf_face_check_intact(face, picture, error);
}

bool cf_face_check_intact(const CfFace *face, const CfPicture *picture, GError **error) {
    return cf_picture_check_intact(picture, (CfPoint){face->x, face->y},
                                   (CfPoint){face->x + face->width, face->y + face->height}, error);
}
