/* Confirmation: a proposal from a whole picture is rough, so it is detected again close up. */
#pragma once

#include "core/runtime/face/detector.h"

/* Confidences: of a sighting that is worth a close look, and of one that is hardly ever false. */
#define CF_PLAUSIBLE 0.48f
#define CF_CONVINCING 0.8f

/* Refines a proposed face, and settles which way up it is. Its confidence is then that of the
 * close look, and 0 if nothing is there. */
bool cf_face_confirm(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error);

/* The same for a known face in better pixels. It stays as it is if it is seen less well there, or
 * if `detector` is NULL. */
bool cf_face_confirm_again(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error);

/* A detector underestimates a tilt, so one refinement undoes only a part of it. This goes on
 * refining a tilted face until its points stand still. */
bool cf_face_settle_tilt(CfDetector *detector, CfPicture *picture, CfFace *face, GError **error);
