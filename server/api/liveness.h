/* Whether a probe shows a live face, for keys that require one and callers that ask. */
#pragma once

#include "server/api/face_input.h"

/* Sets `liveness` and `not_live` of each face of a probe, if either wants them. `picture` is NULL
 * for an embedding that was sent. */
bool liveness_judge(FaceInput *input, CfPicture *picture, GError **error);

/* Why the call's key may not match this face, whoever is enrolled; else NULL. */
static inline const char *liveness_refusal(const Call *call, const EmbeddedFace *face) {
    return call->key->live ? face->not_live : NULL;
}
