/* A face's size, sharpness and pose, and the least of each that is worth enrolling. */
#pragma once

#include "core/runtime/face/face.h"

/* Fills in the quality from the points and the pixels. */
bool cf_face_assess(CfFace *face, CfPicture *picture, GError **error);

/* Refuses a face that reaches into rows which the picture's file has lost. */
bool cf_face_check_intact(const CfFace *face, const CfPicture *picture, GError **error);

/* CF_ERROR_POOR_FACE, with the cause and the remedy, for a face too poor to enrol. */
bool cf_face_check_usable(const CfFace *face, GError **error);
