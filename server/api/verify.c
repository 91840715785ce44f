#include "server/api/verify.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/search/index.h"
#include "server/api/embed.h"
#include "server/api/faces.h"
#include "server/api/handlers.h"
#include "server/api/passage.h"
#include "server/gallery/condition.h"

#include <math.h>

/* A template that matches beats one that does not, whatever their scores. */
static bool is_better(const Verdict *verdict, const CfComparison *one, const CfComparison *other) {
    bool matches = verdict_accepts(verdict, one);
    return matches == verdict_accepts(verdict, other) ? one->score > other->score : matches;
}

static Verification compare(const FaceInput *probe, const EmbeddedFace *face,
                            const Vectors *templates, CfCohort cohort) {
    const Call *call = probe->call;
    const CfModel *model = call->engine->model;
    Verification outcome = {verdict_for(call, probe->modality, face->values, cohort,
                                        templates->values.rows,
                                        call->api->settings->verify_false_match_rate),
                            {.score = -INFINITY}};
    passage_weigh(probe, &outcome.verdict);
    for (size_t row = 0; row < templates->values.rows; row++) {
        const float *values = cf_matrix_row(&templates->values, row);
        CfComparison one = {cf_cosine(face->values, values, model->dimension),
                            templates->modalities[row], cf_drift_of(model, values)};
        if (row == 0 || is_better(&outcome.verdict, &one, &outcome.best))
            outcome.best = one;
    }
    if (verdict_accepts(&outcome.verdict, &outcome.best))
        passage_vote(probe, templates, &outcome.verdict);
    verdict_require_live(call, face, &outcome.verdict);
    return outcome;
}

static bool apply_key_filter(const Call *call, const char *name, Verdict *verdict, GError **error) {
    if (!call->key->filter)
        return true;
    g_autoptr(Subject) subject = subject_get(call->service, call->gallery, name, error);
    if (subject && !filter_passes(call->key->filter, subject->metadata))
        verdict->veto = "the key's filter leaves this subject out";
    return subject;
}

/* The rest of the subject's gallery shows how strangers score. */
bool verify_subject(Call *call, const FaceInput *probe, const EmbeddedFace *face, const char *name,
                    Verification *outcome, GError **error) {
    g_auto(Vectors) vectors = {0};
    int64_t since = g_get_monotonic_time();
    if (!search_subject(call->service, call->engine, call->gallery, name, &call->audit.subject,
                        &vectors, error))
        return false;
    CfCohort cohort = search_cohort(call->service, call->engine, call->gallery, face->values,
                                    call->audit.subject);
    *outcome = compare(probe, face, &vectors, cohort);
    g_free(cohort.scores);
    call_time_stage(call, STAGE_SEARCH, &since);
    return apply_key_filter(call, name, &outcome->verdict, error);
}

static bool is_too_poor_to_enrol(const EmbeddedFace *one) {
    return one->has_face && !cf_face_check_usable(&one->face, NULL);
}

Verification verify_reference(const FaceInput *probe, const EmbeddedFace *face,
                              const FaceInput *reference) {
    int modality = reference->modality;
    Vectors one = {.values = {.rows = 1,
                              .columns = probe->call->engine->model->dimension,
                              .values = reference->faces->values},
                   .modalities = &modality};
    Verification outcome = compare(probe, face, &one, (CfCohort){0});
    if (is_too_poor_to_enrol(face) && is_too_poor_to_enrol(reference->faces))
        outcome.verdict.reason = "both faces are too small, blurred or turned to tell people "
                                 "apart; send a better picture as either one";
    return outcome;
}

static bool embed_one(size_t index, void *inputs, GError **error) {
    return (index == 0 ? passage_embed : input_embed)(((FaceInput **)inputs)[index], error);
}

static bool compare_with_reference(FaceInput *probe, FaceInput *reference, Verification *outcome,
                                   GError **error) {
    FaceInput *both[] = {probe, reference};
    if (cf_parallel_until_failure(G_N_ELEMENTS(both), embed_one, both, error) < G_N_ELEMENTS(both))
        return false;
    *outcome = verify_reference(probe, probe->faces, reference);
    return true;
}

static bool check_counterpart(const Call *call, GError **error) {
    ParameterSet details = TAKES(REFERENCE_EYES) | TAKES(REFERENCE_MODALITY);
    bool has_reference = input_is_given(call, &REFERENCE_PARAMETERS);
    if (!call_has(call, P_SUBJECT))
        return has_reference || api_fail(error, API_MISSING_PARAMETER,
                                         "subject: is required, or a second picture in reference");
    return !(has_reference || call->arguments.given & details) ||
           cf_fail(error, CF_ERROR_INVALID, "subject: send either it or a reference, not both");
}

static bool send_verdict(Call *call, const FaceInput *probe, const FaceInput *reference,
                         const Verification *outcome) {
    bool match = verdict_accepts(&outcome->verdict, &outcome->best);
    audit_verification(call, probe->faces, match, true);
    GString *json = reply_begin();
    json_put_bool(json, "match", match);
    put_probe(json, probe, probe->faces);
    put_verdict(json, call, &outcome->verdict, &outcome->best);
    if (call_sees_scores(call)) {
        put_comparison(json, &outcome->verdict, &outcome->best);
        put_embedded_face(json, "face", probe->faces);
        if (reference->count)
            put_embedded_face(json, "reference_face", reference->faces);
    }
    return reply_send(call, 200, json);
}

/* A key that gets only decisions is not told who is enrolled. */
static bool hide_unknown_subject(Call *call, const FaceInput *probe, GError **error) {
    if (call_sees_scores(call) || !probe->count || (*error)->code != CF_ERROR_NOT_FOUND)
        return false;
    call->audit.outcome = error_spec(*error)->code;
    g_clear_error(error);
    GString *json = reply_begin();
    json_put_bool(json, "match", false);
    put_probe(json, probe, probe->faces);
    return reply_send(call, 200, json);
}

bool handle_verify(Call *call, GError **error) {
    g_auto(FaceInput) probe = {
        .call = call, .parameters = &MAIN_PARAMETERS, .purpose = PURPOSE_PROBE, .is_decided = true};
    g_auto(FaceInput) reference = {
        .call = call, .parameters = &REFERENCE_PARAMETERS, .purpose = PURPOSE_REFERENCE};
    Verification outcome = {.best.score = -INFINITY};
    if (!check_counterpart(call, error))
        return false;
    bool compared = call_has(call, P_SUBJECT)
                        ? passage_embed(&probe, error) &&
                              verify_subject(call, &probe, probe.faces, call_text(call, P_SUBJECT),
                                             &outcome, error)
                        : compare_with_reference(&probe, &reference, &outcome, error);
    return compared ? send_verdict(call, &probe, &reference, &outcome)
                    : hide_unknown_subject(call, &probe, error);
}
