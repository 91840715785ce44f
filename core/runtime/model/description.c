#include "core/runtime/model/description.h"

#include <math.h>

/* The root mean square of the cues, in deviations. Another camera of the same kind stays within. */
static const float FARTHEST_FIT = 2.5f;

static const struct {
    const char *name;
    CfDescription description;
} usual[] = {
    {"photo", {{[CF_LOOK_COLOUR] = true}, CF_VISIBLE_CLEARLY}},
    {"sketch", {{[CF_LOOK_DRAWING] = true}, CF_VISIBLE_FAINTLY}},
    {"nir", {{[CF_LOOK_MONOCHROME] = true}, CF_VISIBLE_FAINTLY}},
};

CfDescription cf_usual_description(const char *modality) {
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (g_ascii_strcasecmp(modality, usual[i].name) == 0)
            return usual[i].description;
    return (CfDescription){{true, true, true}, CF_VISIBLE_UNKNOWN};
}

bool cf_description_is(const CfDescription *description, CfLook look) {
    for (CfLook other = 0; other < CF_LOOKS; other++)
        if (description->looks[other] != (other == look))
            return false;
    return true;
}

bool cf_description_fits_cues(const CfDescription *description, const CfAppearance *appearance) {
    float squares = 0;
    for (int i = 0; description->has_cues && i < CF_DRAWING_CUES; i++)
        squares += powf(
            (appearance->cues[i] - description->cue_means[i]) / description->cue_deviations[i], 2);
    return squares <= CF_DRAWING_CUES * FARTHEST_FIT * FARTHEST_FIT;
}
