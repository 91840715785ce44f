/* Restores pictures that are too dark, and drawings on ruled paper or photographed on a desk.
 * Each fault is first detected, so any other picture keeps exactly its pixels.
 *
 * A face's surroundings are restored into a patch, which the picture then shows to every warp of
 * that face: to each feature, and to the stored crop. */
#pragma once

#include "core/runtime/face/detector.h"

/* Whether even the brightest part of the picture is dark. */
bool cf_picture_is_dark(CfPicture *picture, bool *is_dark, GError **error);

/* Whether it has next to no colour. */
bool cf_picture_is_grey(CfPicture *picture, bool *is_grey, GError **error);

/* A restored copy of the whole picture to seek faces in, with `*step` pixels of the picture to one
 * of its own. The caller frees `*copy`, which is NULL if no fault is seen. */
bool cf_restore_for_search(CfPicture *picture, CfPicture **copy, float *step, GError **error);

/* Gives the face a patch if it needs one. Its points are then placed anew, unless `detector` is
 * NULL. The eyes stay true to the picture; under perspective the other points are approximate. */
bool cf_restore_face(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error);
