/* Faces spoilt as cameras and clothes spoil them: blurred, smeared, shaken, tiny, blocky, noisy,
 * under a light or a dark mask, and in sunglasses. */
#pragma once

#include "core/runtime/model/drift.h"

/* An upright copy of the face and its surround, with the fault of that number, which is below
 * CF_FAULT_AXES, at a random strength. `face` moves into the copy, which the caller owns. */
CfPicture *cf_spoil_face(CfPicture *picture, CfFace *face, int fault, GRand *random,
                         GError **error);
