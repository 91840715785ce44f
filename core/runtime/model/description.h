/* What a modality's pictures are like. A model carries one description for each modality, so that
 * no code needs to know a modality by its name. Descriptions are outside the model's id. */
#pragma once

#include "core/runtime/face/appearance.h"
#include "core/runtime/face/finder.h"

typedef struct {
    bool looks[CF_LOOKS]; /* those that its pictures may have */
    CfVisibility visibility;
    /* The cues of its pictures, which tell apart modalities of one look. */
    bool has_cues;
    float cue_means[CF_DRAWING_CUES], cue_deviations[CF_DRAWING_CUES];
} CfDescription;

/* What is known of a modality before any of its pictures is seen: the descriptions of `photo`,
 * `sketch` and `nir`, and for any other name one that fits every picture. */
CfDescription cf_usual_description(const char *modality);

/* Whether its pictures have that look and no other. */
bool cf_description_is(const CfDescription *description, CfLook look);

/* False if the cues are far from those that it was measured on. */
bool cf_description_fits_cues(const CfDescription *description, const CfAppearance *appearance);
