#include "server/api/modality.h"

enum { UNKNOWN = -1 };

static bool knows(const CfModel *model, const char *name) {
    return cf_model_modality(model, name, NULL) >= 0;
}

static bool refuse_guess(const FaceInput *input, const char *why, GError **error) {
    g_autofree char *known = cf_model_modality_names(input->call->engine->model);
    return api_fail(error, API_MISSING_PARAMETER, "%s: is required %s; this model knows %s",
                    PARAMETERS[input->parameters->modality].name, why, known);
}

/* NULL leaves it to the picture. `auto` overrides a key's default, unless the key is a door's. */
static const char *modality_name(const FaceInput *input, bool *is_callers) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    const char *name = call_text(call, input->parameters->modality);
    bool is_auto = name && g_ascii_strcasecmp(name, "auto") == 0 && !knows(model, name);
    *is_callers = name && !is_auto;
    if (*is_callers)
        return name;
    bool is_probe = input->purpose == PURPOSE_PROBE;
    if (is_probe && call->key->modality && !(is_auto && call_sees_scores(call)))
        return call->key->modality;
    if (model->modality_count == 1)
        return model->modalities[0].name;
    return is_probe || is_auto || call->route->native_action ? NULL : "photo";
}

bool modality_choose(FaceInput *input, GError **error) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    bool is_callers;
    const char *name = modality_name(input, &is_callers);
    if (!name) {
        input->modality = UNKNOWN;
        input->detects_modality = true;
        return !call_has(call, input->parameters->embedding) ||
               refuse_guess(input, "with an embedding", error);
    }
    input->modality = cf_model_modality(model, name, error);
    if (input->modality < 0)
        return blame(error, PARAMETERS[input->parameters->modality].name);
    /* Neither a key's default nor a door's own word makes daylight a night frame. */
    input->detects_modality =
        cf_description_is(&model->modalities[input->modality].description, CF_LOOK_MONOCHROME) &&
        !(is_callers && call_sees_scores(call));
    return true;
}

bool modality_detect(FaceInput *input, CfPicture *picture, const CfFace *face, GError **error) {
    const CfModel *model = input->call->engine->model;
    CfAppearance appearance;
    if (!input->detects_modality)
        return true;
    if (!cf_appearance_of(picture, face, &appearance, error))
        return false;
    if (input->modality != UNKNOWN) {
        if (!appearance.has_colour)
            return true;
        appearance.is_drawing = false; /* it is a camera's frame */
    }
    int told = cf_model_tell_modality(model, &appearance);
    if (told >= 0)
        input->modality = told;
    else if (input->modality == UNKNOWN && input->purpose == PURPOSE_ENROLMENT &&
             input->call->route->native_action) /* CompreFace's clients cannot name one */
        input->modality = cf_model_modality(model, "photo", NULL);
    return input->modality != UNKNOWN ||
           refuse_guess(input, "as the picture does not show which it is", error);
}
