/* What the finder asks of a detector: the faces in one view of a picture. */
#pragma once

#include "core/runtime/face/face.h"

/* A detector sees upright faces in an image whose sides are multiples of this. */
enum { CF_VIEW_MULTIPLE = 32 };

/* The sides of the square views in which one face is confirmed. */
enum { CF_CLOSE_VIEW = 160, CF_SMALL_VIEW = 96 };

enum { CF_MIN_FACE_SIZE = 20 }; /* the narrowest worth enrolling, in pixels */

typedef struct CfDetector CfDetector;
struct CfDetector {
    /* Appends the faces of an RGB view that have at least this confidence, the most confident
     * first, in the view's coordinates and without quality. Several threads may call it. */
    bool (*detect)(CfDetector *detector, const CfImage *view, float confidence, GArray *faces,
                   GError **error);
    void (*free)(CfDetector *detector);
    int smallest_face; /* the width, in a view, from which it finds faces reliably */
};

/* Detects in several views, side by side on spare cores, and appends to `faces[i]`. */
bool cf_detect_each(CfDetector *detector, const CfImage *views, size_t count, float confidence,
                    GArray **faces, GError **error);

/* The finder's own; NULL for a model that takes only eye points. */
CfDetector *cf_finder_detector(const CfFinder *finder);

CfDetector *cf_yunet_open(const char *provider, GError **error);
CfDetector *cf_dlib_open(GError **error);

/* The mean face's points, as fractions of the side of a square crop. */
extern const CfPoint cf_mean_face[CF_LANDMARKS];

/* The mean face, fitted to its first `count` points, which it then takes as they are. */
CfFace cf_face_round(const CfPoint *points, int count);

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

/* Moves a face's points and box. The box stays level, and turns only by quarters. */
void cf_face_move(CfFace *face, CfSimilarity map);

/* Fills in the quality from the points and the pixels. */
bool cf_face_assess(CfFace *face, CfPicture *picture, GError **error);

/* Refuses a face that reaches into rows which the picture's file has lost. */
bool cf_face_check_intact(const CfFace *face, const CfPicture *picture, GError **error);
