/* What a key and a request have to say on how pictures are read: their modality and liveness. */
#include "server/api/embed.h"
#include "server/log.h"

static bool is_probe(const FaceInput *input) {
    return input->purpose < CF_PURPOSE_REFERENCE;
}

static bool is_for_night(const CfModel *model, int modality) {
    return modality >= 0 &&
           cf_description_is(&model->modalities[modality].description, CF_LOOK_MONOCHROME);
}

/* Each modality has its own threshold, so a key that gets only decisions has no say: its own
 * modality holds, or else the picture's. For other keys, `auto` overrides the key's. */
static bool choose_modality(const FaceInput *input, CfReading *reading, GError **error) {
    const Call *call = input->call;
    const CfModel *model = reading->model;
    const char *name = call_text(call, input->parameters->modality);
    bool is_auto =
        name && g_ascii_strcasecmp(name, "auto") == 0 && cf_model_modality(model, name, NULL) < 0;
    if (name && !is_auto && (reading->modality = cf_model_modality(model, name, error)) < 0)
        return false;
    bool has_say = name && call_sees_scores(call);
    if (has_say && !is_auto)
        return true;
    if (!has_say && is_probe(input) && call->key->modality) {
        reading->modality = cf_model_modality(model, call->key->modality, error);
        if (is_for_night(model, reading->modality)) {
            reading->telling = CF_TELLS_DAYLIGHT;
            reading->is_camera = true;
        }
    } else if (model->modality_count == 1) {
        reading->modality = 0;
    } else if (is_probe(input) || is_auto || call->route->native_action) {
        /* CompreFace's clients cannot name what they enrol. */
        bool needs_one = input->purpose == CF_PURPOSE_ENROLMENT && call->route->native_action;
        reading->modality =
            needs_one ? cf_model_modality(model, "photo", NULL) : CF_UNKNOWN_MODALITY;
        reading->telling = CF_TELLS_ALL;
        return true;
    } else {
        reading->modality = cf_model_modality(model, "photo", error);
    }
    return reading->modality >= 0;
}

static void ask_for_liveness(const Call *call, CfReading *reading) {
    Api *api = call->api;
    g_autoptr(GError) error = NULL;
    reading->judge = api->liveness;
    reading->is_camera = call->key->live;
    reading->trusts_night = call->key->live && !call->key->live_at_night;
    if (!cf_liveness_load(api->liveness, &error) && !atomic_exchange(&api->liveness_missed, true))
        log_write(LEVEL_WARNING, "keys that require a live face match nobody in colour: %s",
                  error->message);
}

bool input_reading(const FaceInput *input, CfReading *reading, GError **error) {
    const Call *call = input->call;
    *reading =
        (CfReading){call->engine->model, call->engine->extractor, input->purpose, input->all_faces};
    if (input_needs_liveness(input))
        ask_for_liveness(call, reading);
    return choose_modality(input, reading, error) ||
           blame(error, PARAMETERS[input->parameters->modality].name);
}
