/* From scores to `match`: what /identify, /verify and the check at enrolment share. */
#pragma once

#include "server/api/face_input.h"
#include "server/gallery/search.h"

/* What one probe's scores are held against. It owns no memory. */
typedef struct {
    CfImpostors impostors;
    double rate, threshold; /* one is not a number: the caller's `threshold` overrides the rate */
    const char *reason;     /* why nothing can match, else NULL */
    const char *veto;       /* why nothing may match, though scores mean what they say; else NULL */
} Verdict;

/* By the request's `threshold`, or else its `false_match_rate`, or else `usual_rate`. */
Verdict verdict_for(const Call *call, int modality, const float *probe, CfCohort cohort,
                    size_t compared, double usual_rate);

/* Searches the call's gallery with `search`'s probe, top_k, filter and vector_limit, and with the
 * key's filter. The verdict follows what was searched. `found` is the caller's to clear. */
bool verdict_search(const Call *call, Search search, int modality, double usual_rate,
                    SearchResult *found, Verdict *verdict, GError **error);

/* Vetoes a face that is not shown to be live, if the key requires that. */
void verdict_require_live(const Call *call, const EmbeddedFace *face, Verdict *verdict);

bool verdict_accepts(const Verdict *verdict, const CfComparison *comparison);

/* The members beside `match`, for the comparison that decided it, which is NULL if there was none.
 * A key that sees no scores gets none of them: even `reason` depends on what is enrolled. */
void put_verdict(GString *json, const Call *call, const Verdict *verdict,
                 const CfComparison *comparison);

/* `score` and `false_match_chance`. */
void put_comparison(GString *json, const Verdict *verdict, const CfComparison *comparison);

/* What is said of the probe itself, which tells nothing of who is enrolled: `modality`, and where
 * they apply `frames`, `liveness` and, to a key that sees no scores, liveness's `reason`. */
void put_probe(GString *json, const FaceInput *probe, const EmbeddedFace *face);

/* The request's own audit entry is for its first face, and each further match gets another. A
 * search's `match` is NULL if there was none; a verification's subject is in the entry already. */
void audit_search(Call *call, const EmbeddedFace *face, const Candidate *match, bool is_first);
void audit_verification(Call *call, const EmbeddedFace *face, bool match, bool is_first);
