/* Which of the model's modalities an input has: the one named, or else what the picture shows. */
#pragma once

#include "server/api/face_input.h"

/* Before the picture is read. Sets `modality`, unless it is wholly up to the picture, and
 * `detects_modality`, if the picture has a say. */
bool modality_choose(FaceInput *input, GError **error);

/* Settles `modality` once a face is found. */
bool modality_detect(FaceInput *input, CfPicture *picture, const CfFace *face, GError **error);

static inline bool is_infrared(const char *modality) {
    return modality && g_ascii_strcasecmp(modality, "nir") == 0;
}
