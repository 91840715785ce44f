#include "server/api/modality.h"

#include "core/runtime/face/appearance.h"

enum { UNKNOWN = -1 };

static bool knows(const CfModel *model, const char *name) {
    return cf_model_modality(model, name, NULL) >= 0;
}

/* A thermal or depth frame would pass for infrared, and get the wrong threshold. */
static bool can_detect(const CfModel *model) {
    return knows(model, "photo") &&
           model->modality_count == 1 + knows(model, "sketch") + knows(model, "nir");
}

static bool refuse_guess(const FaceInput *input, GError **error) {
    const CfModel *model = input->call->engine->model;
    g_autoptr(GString) known = g_string_new(model->modalities[0].name);
    for (int i = 1; i < model->modality_count; i++)
        g_string_append_printf(known, ", %s", model->modalities[i].name);
    return api_fail(error, API_MISSING_PARAMETER, "%s: is required %s; this model knows %s",
                    PARAMETERS[input->parameters->modality].name,
                    can_detect(model) ? "with an embedding"
                                      : "as a picture does not show which it is",
                    known->str);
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
    return is_probe || is_auto || (call->route->native_action && can_detect(model)) ? NULL
                                                                                    : "photo";
}

bool modality_choose(FaceInput *input, GError **error) {
    const Call *call = input->call;
    const CfModel *model = call->engine->model;
    bool is_callers, has_picture = !call_has(call, input->parameters->embedding);
    const char *name = modality_name(input, &is_callers);
    if (!name) {
        input->modality = UNKNOWN;
        input->detects_modality = true;
        return (has_picture && can_detect(model)) || refuse_guess(input, error);
    }
    /* Neither a key's default nor a door's own word makes daylight infrared. */
    input->detects_modality =
        is_infrared(name) && knows(model, "photo") && !(is_callers && call_sees_scores(call));
    input->modality = cf_model_modality(model, name, error);
    return input->modality >= 0 || blame(error, PARAMETERS[input->parameters->modality].name);
}

bool modality_detect(FaceInput *input, CfPicture *picture, const CfFace *face, GError **error) {
    const CfModel *model = input->call->engine->model;
    CfAppearance appearance;
    if (!input->detects_modality)
        return true;
    if (!cf_appearance_of(picture, face, &appearance, error))
        return false;
    const char *name = "photo";
    if (input->modality == UNKNOWN && appearance.is_drawing && knows(model, "sketch"))
        name = "sketch";
    else if (!appearance.has_colour && knows(model, "nir"))
        name = "nir";
    input->modality = cf_model_modality(model, name, NULL);
    return true;
}
