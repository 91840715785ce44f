/* One face, normalised once. Modality, liveness, the features and the stored crop all read this
 * view, and none of them has a remedy of its own. Each fault is first detected, so any other
 * picture keeps exactly its pixels. The views of one picture serve one thread at a time. */
#pragma once

#include "core/runtime/face/detector.h"
#include "core/runtime/face/frame.h"
#include "core/runtime/image/tone.h"

/* The two pictures have the same coordinates, which are those of `face`. */
typedef struct {
    /* All that the camera saw: with square pixels, de-interlaced, and by night without its tint. */
    CfPicture *frame;
    /* The same round the face alone, if it had to be brightened, cleared of the paper's print or
     * straightened. Under perspective only the eyes are true to the frame. */
    CfPicture *picture;
    CfFace face;
    bool is_night; /* neither the frame nor the face has colour */
    int white[3];  /* of the light there: cf_tone_balance() makes a window evenly lit by it */
} CfFaceView;

CfFaceView cf_face_view_copy(const CfFaceView *view); /* it shares the pixels */
void cf_face_view_clear(CfFaceView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfFaceView, cf_face_view_clear)

/* An array of empty views, which clears them when it is released. */
GArray *cf_face_views_new(guint count);

/* The view of a face in a measured frame, without its quality. If a remedy is needed, a detector
 * places the points anew; it may be NULL. The caller clears the view, also on failure. */
bool cf_face_view_open(CfFrame *frame, CfDetector *detector, const CfFace *face, CfFaceView *view,
                       GError **error);

/* The same for a face that cf_face_view_found() gave. */
bool cf_face_view_again(const CfPicture *picture, int revision, const CfFace *found,
                        CfFaceView *view, GError **error);

/* A view of a face in pixels that were normalised before, such as a stored crop. */
CfFaceView cf_face_view_plain(const CfPicture *picture, const CfFace *face);

/* The face in the pixels of the file, as replies give it. */
CfFace cf_face_view_found(const CfFaceView *view);

/* A square of the frame round the face, slid to lie inside it, and turned by quarters until the
 * face is upright. Its side is at most `side` in the frame, and is reduced to about `most` pixels.
 * The caller clears the window, also on failure. */
bool cf_face_view_window(const CfFaceView *view, float side, int most, CfImage *window,
                         GError **error);
