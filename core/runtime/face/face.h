/* A face in a picture: its box, its five landmarks, and their geometry. */
#pragma once

#include "core/runtime/image/picture.h"

enum { CF_LEFT_EYE, CF_RIGHT_EYE, CF_NOSE, CF_LEFT_MOUTH, CF_RIGHT_MOUTH, CF_LANDMARKS };

typedef struct {
    float size;      /* the face's width in pixels */
    float sharpness; /* 0 for a smear, towards 1 for a crisp face */
    float yaw, roll; /* degrees */
} CfQuality;

typedef struct {
    float x, y, width, height;
    CfPoint points[CF_LANDMARKS]; /* left and right as a viewer sees the face upright */
    bool from_eyes;               /* the eyes were given, and the rest is a mean face on them */
    float confidence;
    CfQuality quality;
} CfFace;

enum { CF_MIN_FACE_SIZE = 20 }; /* the narrowest worth enrolling, in pixels */

/* The mean face's points, as fractions of the side of a square crop. */
extern const CfPoint cf_mean_face[CF_LANDMARKS];

/* The mean face, fitted to its first `count` points, which it then takes as they are. */
CfFace cf_face_from_points(const CfPoint *points, int count);

/* An empty array of CfFace, which the caller releases. */
GArray *cf_faces_new(void);

/* Whether two boxes are of one face. */
bool cf_face_overlaps(const CfFace *a, const CfFace *b);
/* The first of `faces` that overlaps, or NULL. */
CfFace *cf_faces_overlapping(const GArray *faces, const CfFace *face);

/* Moves a face's box and points by `share` of the way to another's. */
void cf_face_blend(CfFace *face, const CfFace *other, float share);

/* Degrees clockwise. */
float cf_face_roll(const CfFace *face);
CfPoint cf_face_centre(const CfFace *face);
/* The side of a square as large as its box. */
float cf_face_size(const CfFace *face);

/* The face in a picture that is so many times as wide and as high. */
CfFace cf_face_scaled(const CfFace *face, CfPoint scale);

/* Moves a face's points and box. The box stays level, and turns only by quarters. */
void cf_face_move(CfFace *face, CfSimilarity map);
