#include "server/api/faces.h"
#include "server/api/handlers.h"
#include "server/api/verdict.h"

/* The outcome for one face. */
typedef struct {
    const CfProbe *probe;
    CfPolicy policy;
    SearchCounts counts;
    CfDecision decision;
} Answer;

static void answer_clear(Answer *answer) {
    cf_decision_clear(&answer->decision);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

static bool answer_face(const Call *call, Answer *answer, GError **error) {
    Search search = {.filter = call_text(call, P_FILTER)};
    answer->policy = policy_of(call, call->api->settings->identify_false_match_rate);
    answer->policy.sparse = argument_is(&call->arguments, P_CLASSIFIER, "sparse");
    if (call_sees_scores(call)) {
        answer->policy.top_k = (size_t)call_number(call, P_TOP_K);
        search.counts = &answer->counts;
    }
    return identify_probe(call, &answer->policy, answer->probe, search, &answer->decision, error);
}

static void put_candidate(GString *json, const CfModel *model, const CfPolicy *policy,
                          const CfCandidate *candidate) {
    json_open(json, NULL, '{');
    json_put_text(json, "subject", candidate->subject);
    json_put_text(json, "gallery", candidate->gallery);
    put_evidence(json, candidate);
    if (policy->sparse)
        json_put_number(json, "residual", candidate->residual);
    json_put_text(json, "template", candidate->template_id);
    json_put_text(json, "modality", model->modalities[candidate->comparison.modality].name);
    json_put_raw(json, "metadata", candidate->metadata);
    json_close(json, '}');
}

static void put_answer(GString *json, const Call *call, const Answer *answer) {
    const CfCandidate *match = cf_match(&answer->decision);
    const CfFound *found = &answer->decision.found;
    json_put_text(json, "match", match ? match->subject : NULL);
    if (call->galleries)
        json_put_text(json, "match_gallery", match ? match->gallery : NULL);
    put_decision(json, call, &answer->policy, answer->probe, &answer->decision);
    if (!call_sees_scores(call))
        return;
    json_put_integer(json, "searched", (int64_t)answer->counts.templates);
    json_put_integer(json, "gallery_size", (int64_t)answer->counts.enrolled);
    json_put_integer(json, "subjects_searched", (int64_t)answer->counts.searched);
    json_put_integer(json, "left_out_missing", (int64_t)answer->counts.missing);
    json_open(json, "candidates", '[');
    for (size_t i = 0; i < found->count; i++)
        put_candidate(json, call->engine->model, &answer->policy, &found->candidates[i]);
    json_close(json, ']');
    put_embedded_face(json, "face", answer->probe);
}

/* The largest face answers at the top level, and again as the first of "faces". */
static bool put_answers(GString *json, Call *call, const FaceInput *input, GError **error) {
    for (size_t i = 0; i < input->count; i++) {
        g_auto(Answer) answer = {&input->faces[i]};
        if (!answer_face(call, &answer, error))
            return false;
        audit_decision(call, answer.probe, &answer.decision);
        if (i == 0)
            put_answer(json, call, &answer);
        if (!input->all_faces)
            return true;
        if (i == 0)
            json_open(json, "faces", '[');
        json_open(json, NULL, '{');
        put_answer(json, call, &answer);
        json_close(json, '}');
        if (!candidates_check_size(json->len, error))
            return false;
    }
    json_close(json, ']');
    json_put_bool(json, "faces_left_out", input->faces_left_out);
    return true;
}

bool handle_identify(Call *call, GError **error) {
    g_auto(FaceInput) input = {.call = call,
                               .parameters = &MAIN_PARAMETERS,
                               .purpose = CF_PURPOSE_DECISION,
                               .all_faces = argument_is(&call->arguments, P_FACE, "all")};
    g_autoptr(GString) json = reply_begin();
    return input_embed(&input, error) && put_answers(json, call, &input, error) &&
           reply_send(call, 200, g_steal_pointer(&json));
}
