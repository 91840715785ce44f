/* From scores to `match`: what /identify, /verify and the check at enrolment share. */
#pragma once

#include "core/model/decision.h"
#include "server/api/call.h"
#include "server/gallery/search.h"

typedef struct {
    CfDecision decision;
    double rate; /* not a number where the caller gave the threshold */
} Verdict;

/* By the request's `threshold`, or else its `false_match_rate`, or else `usual_rate`. */
Verdict verdict_for(const Call *call, int modality, const size_t templates[CF_MAX_MODALITIES],
                    double usual_rate);

/* Searches the call's gallery with `search`'s probe, top_k, filter and vector_limit. The verdict
 * follows what was searched. */
bool verdict_search(const Call *call, Search search, int modality, double usual_rate, Found *found,
                    Verdict *verdict, GError **error);

static inline bool verdict_accepts(const Verdict *verdict, float score) {
    return verdict->decision.decided && score >= verdict->decision.threshold;
}

/* The members beside `match`. A key that sees no scores gets none of them: even `reason` depends
 * on what is enrolled. */
void put_verdict(GString *json, const Call *call, const Verdict *verdict);
