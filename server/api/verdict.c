#include "server/api/verdict.h"

#include <math.h>

Verdict verdict_for(const Call *call, int modality, const size_t templates[CF_MAX_MODALITIES],
                    double usual_rate) {
    if (call_has(call, P_THRESHOLD))
        return (Verdict){{.decided = true, .threshold = call_number(call, P_THRESHOLD)}, NAN};
    double rate =
        call_has(call, P_FALSE_MATCH_RATE) ? call_number(call, P_FALSE_MATCH_RATE) : usual_rate;
    return (Verdict){cf_decide(call->engine->model, modality, templates, rate), rate};
}

bool verdict_search(const Call *call, Search search, int modality, double usual_rate, Found *found,
                    Verdict *verdict, GError **error) {
    const CfModel *model = call->engine->model;
    bool is_photo = cf_is_photo(model->modalities[modality].name);
    search.engine = call->engine;
    search.gallery = call->gallery;
    search.wants_sample = is_photo && !call_has(call, P_THRESHOLD);
    int64_t since = g_get_monotonic_time();
    if (!search_gallery(call->service, &search, found, error))
        return false;
    *verdict = verdict_for(call, modality, found->templates, usual_rate);
    if (found->sample_count)
        cf_decide_with_gallery(model, modality, found->sample, found->sample_count, found->searched,
                               verdict->rate, &verdict->decision);
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

void put_verdict(GString *json, const Call *call, const Verdict *verdict) {
    const CfDecision *decision = &verdict->decision;
    if (!call_sees_scores(call))
        return;
    if (!decision->decided)
        json_put_text(json, "reason", decision->reason);
    json_put_number(json, "threshold", decision->decided ? decision->threshold : NAN);
    json_put_number(json, "false_match_rate", verdict->rate);
    json_put_bool(json, "extrapolated", decision->decided && decision->extrapolated);
}
