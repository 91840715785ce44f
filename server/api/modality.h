/* Which of the model's modalities a sample has: the one named, or else what the picture shows. */
#pragma once

#include "server/api/sample.h"

/* Before the picture is read. Sets `modality`, unless it is wholly up to the picture, and
 * `is_told`, if the picture has a say. */
bool modality_choose(Sample *sample, GError **error);

/* Settles `modality` once a face is found. */
bool modality_tell(Sample *sample, CfPicture *picture, const CfFace *face, GError **error);

static inline bool is_infrared(const char *modality) {
    return modality && g_ascii_strcasecmp(modality, "nir") == 0;
}
