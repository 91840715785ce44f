#include "server/api/stored_probe.h"

/* Ids are unique only within a gallery. Gives the gallery that has this one. */
static const char *find_among(const Call *call, char *const *galleries, const char *id,
                              StoredProbe *probe, GError **error) {
    const char *holder = NULL;
    g_autoptr(GError) cause = NULL;
    for (char *const *name = galleries; *name; name++) {
        g_clear_error(&cause);
        if (search_read_template(call->service, call->engine, *name, id, probe, &cause)) {
            if (holder)
                return cf_fail_null(error, CF_ERROR_INVALID,
                                    "both \"%s\" and \"%s\" have this id; add template_gallery",
                                    holder, *name);
            holder = *name;
        } else if (cause->code != CF_ERROR_NOT_FOUND) {
            holder = NULL;
            break;
        }
    }
    if (!holder)
        g_propagate_error(error, g_steal_pointer(&cause));
    return holder;
}

static bool check_modality(const Call *call, Parameter parameter, int stored, GError **error) {
    const CfModel *model = call->engine->model;
    const char *name = call_text(call, parameter);
    return !name || g_ascii_strcasecmp(name, "auto") == 0 ||
           cf_model_modality(model, name, NULL) == stored ||
           cf_fail(error, CF_ERROR_INVALID, "%s: the template's is %s; leave it out",
                   PARAMETERS[parameter].name, model->modalities[stored].name);
}

bool stored_probe_read(const Call *call, Parameter parameter, Parameter modality,
                       StoredProbe *probe, GError **error) {
    const char *named = parameter == P_TEMPLATE ? call_text(call, P_TEMPLATE_GALLERY) : NULL;
    if (named && !access_check_gallery(call->key, P_TEMPLATE_GALLERY, named, error))
        return false;
    char *const one[] = {(char *)(named ? named : call->gallery), NULL};
    const char *gallery = find_among(call, call->galleries && !named ? call->galleries : one,
                                     call_text(call, parameter), probe, error);
    if (!gallery)
        return blame(error, PARAMETERS[parameter].name);
    audit_record(call->service, &(Audit){.key = call->audit.key,
                                         .action = call->audit.action,
                                         .request = call->id,
                                         .gallery = gallery,
                                         .outcome = "template_used",
                                         .subject = probe->subject_ref});
    return check_modality(call, modality, probe->modality, error);
}
