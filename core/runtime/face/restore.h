/* Restores a face that is too dark, or drawn on printed paper, or photographed on a desk. */
#pragma once

#include "core/runtime/face/detector.h"
#include "core/runtime/face/frame.h"

/* A picture in place of the frame's `picture`: a restored patch round the face, or the same pixels
 * if the face needs none or the frame has no room. With a patch, the face's points are placed anew,
 * unless `detector` is NULL. The caller owns the result. */
CfPicture *cf_restore_face(CfFrame *frame, CfPicture *picture, CfDetector *detector, CfFace *face,
                           GError **error);
