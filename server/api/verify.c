#include "core/runtime/base/parallel.h"
#include "server/api/faces.h"
#include "server/api/handlers.h"
#include "server/api/verdict.h"

static bool check_counterpart(const Call *call, GError **error) {
    ParameterSet details = TAKES(REFERENCE_EYES) | TAKES(REFERENCE_MODALITY);
    bool has_reference = input_is_given(call, &REFERENCE_PARAMETERS);
    if (!call_has(call, P_SUBJECT))
        return has_reference || api_fail(error, API_MISSING_PARAMETER,
                                         "subject: is required, or a second picture in reference");
    return !(has_reference || call->arguments.given & details) ||
           cf_fail(error, CF_ERROR_INVALID, "subject: send either it or a reference, not both");
}

static bool embed_one(size_t index, void *inputs, GError **error) {
    return input_embed(((FaceInput **)inputs)[index], error);
}

static bool decide(Call *call, const CfPolicy *policy, FaceInput *probe, FaceInput *reference,
                   CfDecision *decision, GError **error) {
    if (call_has(call, P_SUBJECT))
        return input_embed(probe, error) &&
               verify_subject(call, policy, probe->faces, call_text(call, P_SUBJECT), decision,
                              error);
    FaceInput *both[] = {probe, reference};
    if (cf_parallel_until_failure(G_N_ELEMENTS(both), embed_one, both, error) < G_N_ELEMENTS(both))
        return false;
    *decision = cf_compare(call->engine->model, policy, probe->faces, reference->faces);
    return true;
}

/* A key that gets only decisions is not told who is enrolled. The audit trail notes whose name
 * it gave, if that is someone outside its filter, or else that it is nobody's. */
static bool hide_unknown_subject(Call *call, const FaceInput *probe, GError **error) {
    if (call_sees_scores(call) || !probe->count || (*error)->code != CF_ERROR_NOT_FOUND)
        return false;
    g_autoptr(Subject) outsider =
        subject_get(call->api->service, call->gallery, call_text(call, P_SUBJECT), NULL);
    call->audit.subject = outsider ? outsider->ref : 0;
    Audit cause = call->audit;
    cause.outcome = error_spec(*error)->code;
    if (!outsider)
        audit_record(call->service, &cause);
    g_clear_error(error);
    return true;
}

bool handle_verify(Call *call, GError **error) {
    g_auto(FaceInput) probe = {call, &MAIN_PARAMETERS, CF_PURPOSE_DECISION};
    g_auto(FaceInput) reference = {call, &REFERENCE_PARAMETERS, CF_PURPOSE_REFERENCE};
    g_auto(CfDecision) decision = {0};
    CfPolicy policy = policy_of(call, call->api->settings->verify_false_match_rate);
    if (!check_counterpart(call, error))
        return false;
    if (!decide(call, &policy, &probe, &reference, &decision, error) &&
        !hide_unknown_subject(call, &probe, error))
        return false;
    audit_decision(call, probe.faces, &decision);
    GString *json = reply_begin();
    json_put_bool(json, "match", decision.match);
    put_decision(json, call, &policy, probe.faces, &decision);
    if (call_sees_scores(call)) {
        put_evidence(json, decision.found.count ? decision.found.candidates : NULL);
        put_embedded_face(json, "face", probe.faces);
        if (reference.count)
            put_embedded_face(json, "reference_face", reference.faces);
    }
    return reply_send(call, 200, json);
}
