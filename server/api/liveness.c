#include "server/api/liveness.h"

#include "core/runtime/face/appearance.h"
#include "server/api/modality.h"
#include "server/log.h"

#include <math.h>

static bool load_networks(Api *api) {
    g_autoptr(GError) error = NULL;
    bool loaded = cf_liveness_load(api->liveness, &error);
    if (!loaded && !atomic_exchange(&api->liveness_missed, true))
        log_write(LEVEL_WARNING, "keys that require a live face match nobody in colour: %s",
                  error->message);
    return loaded;
}

static bool judge_face(const Call *call, CfPicture *picture, EmbeddedFace *one, GError **error) {
    CfAppearance appearance;
    CfLivenessScore score;
    if (!cf_appearance_of(picture, &one->face, &appearance, error))
        return false;
    if (!appearance.has_colour) {
        if (!is_infrared(call->key->modality))
            one->not_live = "liveness cannot be judged without colour; a camera that turns to "
                            "infrared needs a key with the modality nir";
    } else if (!cf_liveness_has_surround(picture, &one->face)) {
        one->not_live = "liveness cannot be judged from the face alone; send the whole frame";
    } else if (!load_networks(call->api)) {
        one->not_live = "liveness cannot be judged, as the daemon lacks the networks; see its log";
    } else {
        if (!cf_liveness_score(call->api->liveness, picture, &one->face, &score, error))
            return false;
        one->liveness = score.live;
        one->not_live = score.live >= CF_LIVE_FROM ? NULL : "the face does not look live";
    }
    return true;
}

bool liveness_judge(FaceInput *input, CfPicture *picture, GError **error) {
    const Call *call = input->call;
    if (!input->is_decided || !(call->key->live || call_flag(call, P_LIVENESS)))
        return true;
    for (EmbeddedFace *one = input->faces; one < input->faces + input->count; one++) {
        one->liveness = NAN;
        if (!picture)
            one->not_live = "liveness cannot be judged from an embedding";
        else if (!judge_face(call, picture, one, error))
            return false;
    }
    return true;
}
