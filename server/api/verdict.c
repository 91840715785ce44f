#include "server/api/verdict.h"

CfPolicy policy_of(const Call *call, double usual_rate) {
    double keys_rate = call->key->false_match_rate ? call->key->false_match_rate : usual_rate;
    return (CfPolicy){.rate = call_has(call, P_FALSE_MATCH_RATE)
                                  ? call_number(call, P_FALSE_MATCH_RATE)
                                  : keys_rate,
                      .by_threshold = call_has(call, P_THRESHOLD),
                      .threshold = call_number(call, P_THRESHOLD),
                      .live = call->key->live,
                      .top_k = 1};
}

typedef struct {
    Service *service;
    Search search;
} Galleries;

static bool search_galleries(void *context, const float *probe, size_t top_k, int modality,
                             CfFound *found, GError **error) {
    const Galleries *galleries = context;
    Search search = galleries->search;
    search.probe = probe;
    search.top_k = top_k;
    search.wants_cohort = modality == CF_EVERY_MODALITY;
    if (modality != CF_EVERY_MODALITY) {
        search.skipped_modalities = ~(1U << modality);
        search.counts = NULL;
    }
    return search_gallery(galleries->service, &search, found, error);
}

static bool read_galleries(void *context, const CfCandidate *candidates, size_t count, size_t limit,
                           CfTemplates *templates, GError **error) {
    const Galleries *galleries = context;
    return search_read_candidates(galleries->service, galleries->search.engine, candidates, count,
                                  limit, templates, error);
}

bool identify_probe(const Call *call, const CfPolicy *policy, const CfProbe *probe, Search search,
                    CfDecision *decision, GError **error) {
    search.engine = call->engine;
    search.gallery = call->gallery;
    search.galleries = call->galleries;
    CfGallery gallery = {search_galleries, read_galleries, &(Galleries){call->service, search}};
    int64_t since = g_get_monotonic_time();
    if (!cf_identify(call->engine->model, policy, probe, &gallery, decision, error))
        return false;
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

bool verify_subject(Call *call, const CfPolicy *policy, const CfProbe *probe, const char *name,
                    CfDecision *decision, GError **error) {
    g_auto(CfTemplates) templates = {0};
    CfClaim claim = {&templates};
    int64_t since = g_get_monotonic_time();
    if (!search_subject(call->service, call->engine, call->gallery, name, &call->audit.subject,
                        &templates, error))
        return false;
    claim.cohort = search_cohort(call->service, call->engine, call->gallery, probe->values,
                                 call->audit.subject);
    *decision = cf_verify(call->engine->model, policy, probe, &claim);
    g_free(claim.cohort.scores);
    call_time_stage(call, STAGE_SEARCH, &since);
    return true;
}

static const char *test_made(const CfProbe *probe) {
    static const char *const names[] = {[CF_TEST_TEXTURE] = "texture", [CF_TEST_TURN] = "turn"};
    return names[probe->test];
}

void put_decision(GString *json, const Call *call, const CfPolicy *policy, const CfProbe *probe,
                  const CfDecision *decision) {
    json_put_text(json, "modality", call->engine->model->modalities[probe->modality].name);
    if (probe->frames.rows)
        json_put_integer(json, "frames", (int64_t)probe->frames.rows);
    if (policy->live || call_flag(call, P_LIVENESS))
        json_put_text(json, "liveness_test", test_made(probe));
    if (call_flag(call, P_LIVENESS)) {
        json_open(json, "liveness", '{');
        json_put_number(json, "score", probe->liveness);
        json_put_text(json, "reason", probe->not_live);
        json_close(json, '}');
    }
    const char *reason =
        call_sees_scores(call) ? decision->reason : cf_refusal(policy, probe, decision);
    if (reason)
        json_put_text(json, "reason", reason);
    if (!call_sees_scores(call))
        return;
    json_put_number(json, "threshold", decision->threshold.score);
    json_put_number(json, "false_match_rate", policy->by_threshold ? NAN : policy->rate);
    json_put_bool(json, "extrapolated", decision->threshold.extrapolated);
}

void put_evidence(GString *json, const CfCandidate *candidate) {
    json_put_number(json, "score", candidate ? candidate->comparison.score : NAN);
    json_put_number(json, "false_match_chance", candidate ? candidate->chance : NAN);
}

void audit_decision(Call *call, const CfProbe *probe, const CfDecision *decision) {
    Audit entry = call->audit;
    const CfCandidate *match = cf_match(decision);
    if (match && match->gallery) {
        entry.subject = match->subject_ref;
        entry.gallery = match->gallery;
    }
    entry.outcome = match ? "match" : decision->is_not_live ? "not_live" : "no_match";
    entry.liveness_test = call->key->live ? test_made(probe) : NULL;
    call_note_decision(call, &entry);
}
