/* Refinement of a face's landmarks: detection on its aligned crop and on the mirror image of that,
 * averaged. */
#pragma once

#include "core/runtime/face/detector.h"

/* Looks again at a face, upright and at the size the detector places points best, and replaces
 * its points, box and confidence. If it is not seen there, only its confidence changes, to 0. */
bool cf_face_refine(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error);
