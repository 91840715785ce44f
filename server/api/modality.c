#include "server/api/modality.h"

#include "core/runtime/face/appearance.h"

enum { UNKNOWN = -1 };

static bool knows(const CfModel *model, const char *name) {
    return cf_model_modality(model, name, NULL) >= 0;
}

/* A thermal or depth frame would pass for infrared, and get the wrong threshold. */
static bool can_tell(const CfModel *model) {
    return knows(model, "photo") &&
           model->modality_count == 1 + knows(model, "sketch") + knows(model, "nir");
}

static bool refuse_guess(const Sample *sample, GError **error) {
    const CfModel *model = sample->call->engine->model;
    g_autoptr(GString) known = g_string_new(model->modalities[0].name);
    for (int i = 1; i < model->modality_count; i++)
        g_string_append_printf(known, ", %s", model->modalities[i].name);
    return api_fail(error, API_MISSING_PARAMETER, "%s: is required %s; this model knows %s",
                    PARAMETERS[sample->source->modality].name,
                    can_tell(model) ? "with an embedding"
                                    : "as a picture does not show which it is",
                    known->str);
}

/* NULL leaves it to the picture. `auto` overrides a key's default, unless the key is a door's. */
static const char *modality_name(const Sample *sample, bool *is_callers) {
    const Call *call = sample->call;
    const CfModel *model = call->engine->model;
    const char *name = call_text(call, sample->source->modality);
    bool is_auto = name && g_ascii_strcasecmp(name, "auto") == 0 && !knows(model, name);
    *is_callers = name && !is_auto;
    if (*is_callers)
        return name;
    bool is_probe = sample->purpose == PURPOSE_PROBE;
    if (is_probe && call->key->modality && !(is_auto && call_sees_scores(call)))
        return call->key->modality;
    if (model->modality_count == 1)
        return model->modalities[0].name;
    return is_probe || is_auto || (call->route->stands_for && can_tell(model)) ? NULL : "photo";
}

bool modality_choose(Sample *sample, GError **error) {
    const Call *call = sample->call;
    const CfModel *model = call->engine->model;
    bool is_callers, has_picture = !call_has(call, sample->source->embedding);
    const char *name = modality_name(sample, &is_callers);
    if (!name) {
        sample->modality = UNKNOWN;
        sample->is_told = true;
        return (has_picture && can_tell(model)) || refuse_guess(sample, error);
    }
    /* Neither a key's default nor a door's own word makes daylight infrared. */
    sample->is_told =
        is_infrared(name) && knows(model, "photo") && !(is_callers && call_sees_scores(call));
    sample->modality = cf_model_modality(model, name, error);
    return sample->modality >= 0 || blame(error, PARAMETERS[sample->source->modality].name);
}

bool modality_tell(Sample *sample, CfPicture *picture, const CfFace *face, GError **error) {
    const CfModel *model = sample->call->engine->model;
    CfAppearance appearance;
    if (!sample->is_told)
        return true;
    if (!cf_appearance_of(picture, face, &appearance, error))
        return false;
    const char *name = "photo";
    if (sample->modality == UNKNOWN && appearance.is_drawing && knows(model, "sketch"))
        name = "sketch";
    else if (!appearance.has_colour && knows(model, "nir"))
        name = "nir";
    sample->modality = cf_model_modality(model, name, NULL);
    return true;
}
