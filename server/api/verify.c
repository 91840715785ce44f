#include "core/base/parallel.h"
#include "core/search/index.h"
#include "server/api/handlers.h"
#include "server/api/sample.h"
#include "server/api/verdict.h"

#include <math.h>

/* The best score against some templates, and how many there were of each modality. */
typedef struct {
    float score;
    size_t templates[CF_MAX_MODALITIES];
} Comparison;

static void compare(Comparison *comparison, const Sample *probe, const float *values,
                    int modality) {
    float score = cf_cosine(probe->faces->values, values, probe->call->engine->model->dimension);
    comparison->score = MAX(comparison->score, score);
    comparison->templates[modality]++;
}

static bool compare_with_subject(Call *call, const Sample *probe, Comparison *comparison,
                                 GError **error) {
    g_auto(Vectors) vectors = {0};
    int64_t since = g_get_monotonic_time();
    if (!search_subject(call->service, call->engine, call->gallery, call_text(call, P_SUBJECT),
                        &call->audit.subject, &vectors, error))
        return false;
    for (size_t row = 0; row < vectors.values.rows; row++)
        compare(comparison, probe, cf_matrix_row(&vectors.values, row), vectors.modalities[row]);
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

static bool measure(size_t index, void *samples, GError **error) {
    return sample_measure(((Sample **)samples)[index], error);
}

static bool compare_with_reference(Sample *probe, Sample *reference, Comparison *comparison,
                                   GError **error) {
    Sample *both[] = {probe, reference};
    if (cf_parallel_until_failure(G_N_ELEMENTS(both), measure, both, error) < G_N_ELEMENTS(both))
        return false;
    compare(comparison, probe, reference->faces->values, reference->modality);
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
                         const Comparison *comparison) {
    Verdict verdict = verdict_for(call, probe->modality, comparison->templates,
                                  call->api->settings->verify_false_match_rate);
    bool match = verdict_accepts(&verdict, comparison->score);
    call->audit.outcome = match ? "match" : "no_match";
    GString *json = reply_begin();
    json_put_bool(json, "match", match);
    put_verdict(json, call, &verdict);
    if (call_sees_scores(call)) {
        json_put_number(json, "score", comparison->score);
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
    Comparison comparison = {.score = -INFINITY};
    if (!check_counterpart(call, error))
        return false;
    bool compared = call_has(call, P_SUBJECT)
                        ? sample_measure(&probe, error) &&
                              compare_with_subject(call, &probe, &comparison, error)
                        : compare_with_reference(&probe, &reference, &comparison, error);
    return compared ? send_verdict(call, &probe, &reference, &comparison)
                    : hide_unknown_subject(call, error);
}
