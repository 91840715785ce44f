#include "core/runtime/face/face.h"

#include <math.h>

const CfPoint cf_mean_face[CF_LANDMARKS] = {{.31557f, .46157f},
                                            {.68262f, .46157f},
                                            {.50026f, .64051f},
                                            {.34947f, .82469f},
                                            {.65344f, .82469f}};

/* The box that YuNet draws round that face. */
static const CfFace mean_box = {.x = .11f, .y = .05f, .width = .78f, .height = 1.03f};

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

float cf_face_size(const CfFace *face) {
    return sqrtf(face->width * face->height);
}

CfFace cf_face_scaled(const CfFace *face, CfPoint scale) {
    CfFace scaled = *face;
    scaled.x *= scale.x;
    scaled.y *= scale.y;
    scaled.width *= scale.x;
    scaled.height *= scale.y;
    for (int i = 0; i < CF_LANDMARKS; i++)
        scaled.points[i] = (CfPoint){face->points[i].x * scale.x, face->points[i].y * scale.y};
    return scaled;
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

CfFace cf_face_from_points(const CfPoint *points, int count) {
    CfFace face = mean_box;
    memcpy(face.points, cf_mean_face, sizeof cf_mean_face);
    cf_face_move(&face, cf_similarity_fit(cf_mean_face, points, count));
    memcpy(face.points, points, count * sizeof *points);
    return face;
}

float cf_face_roll(const CfFace *face) {
    CfSimilarity pose = cf_similarity_fit(cf_mean_face, face->points, CF_LANDMARKS);
    return atan2f(pose.b, pose.a) * 180 / G_PI;
}
