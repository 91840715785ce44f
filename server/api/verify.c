#include "core/base/parallel.h"
#include "core/search/index.h"
#include "server/api/handlers.h"
#include "server/api/sample.h"
#include "server/api/verdict.h"

#include <math.h>

typedef struct {
    Verdict verdict;
    CfComparison best;
} Outcome;

static Verdict verdict_on(const Sample *probe, CfCohort cohort, size_t compared) {
    const Call *call = probe->call;
    return verdict_for(call, probe->modality, probe->faces->values, cohort, compared,
                       call->api->settings->verify_false_match_rate);
}

static CfComparison compare(const Sample *probe, const float *values, int modality) {
    const CfModel *model = probe->call->engine->model;
    return (CfComparison){cf_cosine(probe->faces->values, values, model->dimension), modality,
                          cf_drift_of(model, values)};
}

/* A template that matches beats one that does not, whatever their scores. */
static bool is_better(const Verdict *verdict, const CfComparison *one, const CfComparison *other) {
    bool matches = verdict_accepts(verdict, one);
    return matches == verdict_accepts(verdict, other) ? one->score > other->score : matches;
}

/* The rest of the subject's gallery shows how strangers score. */
static bool compare_with_subject(Call *call, const Sample *probe, Outcome *outcome,
                                 GError **error) {
    g_auto(Vectors) vectors = {0};
    int64_t since = g_get_monotonic_time();
    if (!search_subject(call->service, call->engine, call->gallery, call_text(call, P_SUBJECT),
                        &call->audit.subject, &vectors, error))
        return false;
    CfCohort cohort = search_cohort(call->service, call->engine, call->gallery,
                                    probe->faces->values, call->audit.subject);
    outcome->verdict = verdict_on(probe, cohort, vectors.values.rows);
    g_free(cohort.scores);
    for (size_t row = 0; row < vectors.values.rows; row++) {
        CfComparison one =
            compare(probe, cf_matrix_row(&vectors.values, row), vectors.modalities[row]);
        if (row == 0 || is_better(&outcome->verdict, &one, &outcome->best))
            outcome->best = one;
    }
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

static bool measure(size_t index, void *samples, GError **error) {
    return sample_measure(((Sample **)samples)[index], error);
}

static bool is_too_poor_to_enrol(const Sample *sample) {
    return sample->faces->has_face && !cf_face_check_usable(&sample->faces->face, NULL);
}

static bool compare_with_reference(Sample *probe, Sample *reference, Outcome *outcome,
                                   GError **error) {
    Sample *both[] = {probe, reference};
    if (cf_parallel_until_failure(G_N_ELEMENTS(both), measure, both, error) < G_N_ELEMENTS(both))
        return false;
    outcome->verdict = verdict_on(probe, (CfCohort){0}, 1);
    outcome->best = compare(probe, reference->faces->values, reference->modality);
    if (is_too_poor_to_enrol(probe) && is_too_poor_to_enrol(reference))
        outcome->verdict.reason = "both faces are too small, blurred or turned to tell people "
                                  "apart; send a better picture as either one";
    return true;
}

static bool check_counterpart(const Call *call, GError **error) {
    ParameterSet details = TAKES(REFERENCE_EYES) | TAKES(REFERENCE_MODALITY);
    bool has_reference = source_is_given(call, &SOURCE_REFERENCE);
    if (!call_has(call, P_SUBJECT))
        return has_reference || api_fail(error, API_MISSING_PARAMETER,
                                         "subject: is required, or a second picture in reference");
    return !(has_reference || call->arguments.given & details) ||
           cf_fail(error, CF_ERROR_INVALID, "subject: send either it or a reference, not both");
}

static bool send_verdict(Call *call, const Sample *probe, const Sample *reference,
                         const Outcome *outcome) {
    bool match = verdict_accepts(&outcome->verdict, &outcome->best);
    call->audit.outcome = match ? "match" : "no_match";
    GString *json = reply_begin();
    json_put_bool(json, "match", match);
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
static bool hide_unknown_subject(Call *call, GError **error) {
    if (call_sees_scores(call) || (*error)->code != CF_ERROR_NOT_FOUND)
        return false;
    call->audit.outcome = error_spec(*error)->code;
    g_clear_error(error);
    GString *json = reply_begin();
    json_put_bool(json, "match", false);
    return reply_send(call, 200, json);
}

bool handle_verify(Call *call, GError **error) {
    g_auto(Sample) probe = {.call = call, .source = &SOURCE_MAIN, .purpose = PURPOSE_PROBE};
    g_auto(Sample) reference = {
        .call = call, .source = &SOURCE_REFERENCE, .purpose = PURPOSE_REFERENCE};
    Outcome outcome = {.best.score = -INFINITY};
    if (!check_counterpart(call, error))
        return false;
    bool compared =
        call_has(call, P_SUBJECT)
            ? sample_measure(&probe, error) && compare_with_subject(call, &probe, &outcome, error)
            : compare_with_reference(&probe, &reference, &outcome, error);
    return compared ? send_verdict(call, &probe, &reference, &outcome)
                    : hide_unknown_subject(call, error);
}
