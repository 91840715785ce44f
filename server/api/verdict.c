#include "server/api/verdict.h"

#include "server/api/liveness.h"

#include <math.h>

Verdict verdict_for(const Call *call, int modality, const float *probe, CfCohort cohort,
                    size_t compared, double usual_rate) {
    const CfModel *model = call->engine->model;
    Verdict verdict = {
        cf_impostors_of(model, modality, cf_drift_of(model, probe), cohort, compared), NAN, NAN,
        compared ? NULL : "there are no templates to compare with"};
    if (call_has(call, P_THRESHOLD))
        verdict.threshold = call_number(call, P_THRESHOLD);
    else if (call_has(call, P_FALSE_MATCH_RATE))
        verdict.rate = call_number(call, P_FALSE_MATCH_RATE);
    else
        verdict.rate = usual_rate;
    return verdict;
}

static CfDecision decide(const Verdict *verdict, const CfComparison *comparison) {
    if (isnan(verdict->rate) || verdict->reason)
        return (CfDecision){verdict->threshold, false};
    return cf_decide(&verdict->impostors, comparison, verdict->rate);
}

void verdict_require_live(const Call *call, const EmbeddedFace *face, Verdict *verdict) {
    if (liveness_refusal(call, face))
        verdict->veto = face->not_live;
}

bool verdict_accepts(const Verdict *verdict, const CfComparison *comparison) {
    return !verdict->veto && comparison->score >= decide(verdict, comparison).threshold;
}

/* Each modality's scores have their own scale, so in a mixed gallery strangers in one can outscore
 * a match in another. A modality gets a search of its own only where that is possible. */
static bool search_each_modality(const Call *call, Search search, const Verdict *verdict,
                                 SearchResult *found, GError **error) {
    CfComparison best = found->candidates[0].comparison;
    for (int m = 0; m < call->engine->model->modality_count; m++) {
        if (m == best.modality || !found->templates[m] ||
            !verdict_accepts(verdict, &(CfComparison){.score = best.score, .modality = m}))
            continue;
        Search narrow = search;
        narrow.top_k = 1;
        narrow.wants_cohort = narrow.wants_counts = false;
        narrow.skipped_modalities = ~(1U << m);
        g_auto(SearchResult) other = {0};
        if (!search_gallery(call->service, &narrow, &other, error))
            return false;
        if (other.count && verdict_accepts(verdict, &other.candidates[0].comparison)) {
            search_result_put_first(found, &other.candidates[0]);
            break;
        }
    }
    return true;
}

bool verdict_search(const Call *call, Search search, int modality, double usual_rate,
                    SearchResult *found, Verdict *verdict, GError **error) {
    search.engine = call->engine;
    search.gallery = call->gallery;
    search.galleries = call->galleries;
    search.key_filter = call->key->filter;
    search.wants_cohort = true;
    int64_t since = g_get_monotonic_time();
    if (!search_gallery(call->service, &search, found, error))
        return false;
    *verdict = verdict_for(call, modality, search.probe, found->cohort,
                           found->count ? found->searched : 0, usual_rate);
    bool is_settled = !found->count || search.vector_limit ||
                      verdict_accepts(verdict, &found->candidates[0].comparison);
    if (!is_settled && !search_each_modality(call, search, verdict, found, error))
        return false;
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

void put_verdict(GString *json, const Call *call, const Verdict *verdict,
                 const CfComparison *comparison) {
    if (!call_sees_scores(call))
        return;
    CfDecision decision = decide(verdict, comparison);
    if (verdict->veto || isnan(decision.threshold))
        json_put_text(json, "reason", verdict->veto ? verdict->veto : verdict->reason);
    json_put_number(json, "threshold", decision.threshold);
    json_put_number(json, "false_match_rate", verdict->rate);
    json_put_bool(json, "extrapolated", decision.extrapolated);
}

void put_comparison(GString *json, const Verdict *verdict, const CfComparison *comparison) {
    json_put_number(json, "score", comparison->score);
    json_put_number(json, "false_match_chance",
                    verdict->reason ? NAN : cf_false_match_chance(&verdict->impostors, comparison));
}

void put_probe(GString *json, const FaceInput *probe, const EmbeddedFace *face) {
    const Call *call = probe->call;
    json_put_text(json, "modality", call->engine->model->modalities[probe->modality].name);
    if (probe->frames.rows)
        json_put_integer(json, "frames", (int64_t)probe->frames.rows);
    if (call_flag(call, P_LIVENESS)) {
        json_open(json, "liveness", '{');
        json_put_number(json, "score", face->liveness);
        json_put_text(json, "reason", face->not_live);
        json_close(json, '}');
    }
    if (!call_sees_scores(call) && liveness_refusal(call, face))
        json_put_text(json, "reason", face->not_live);
}

static void audit_decision(Call *call, const EmbeddedFace *face, bool match, Audit entry,
                           bool is_first) {
    entry.outcome = match ? "match" : liveness_refusal(call, face) ? "not_live" : "no_match";
    if (is_first) {
        call->audit = entry;
    } else if (match) {
        entry.galleries = NULL;
        audit_record(call->service, &entry);
    }
}

void audit_search(Call *call, const EmbeddedFace *face, const Candidate *match, bool is_first) {
    Audit entry = call->audit;
    if (match) {
        entry.subject = match->subject_ref;
        entry.gallery = match->gallery;
    }
    audit_decision(call, face, match, entry, is_first);
}

void audit_verification(Call *call, const EmbeddedFace *face, bool match, bool is_first) {
    audit_decision(call, face, match, call->audit, is_first);
}
