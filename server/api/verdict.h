/* The recogniser as the routes call it: with the request's policy, on the daemon's galleries, and
 * into replies and the audit trail. */
#pragma once

#include "server/api/embed.h"
#include "server/gallery/search.h"

/* With the request's `threshold` or `false_match_rate`, or else the key's rate or `usual_rate`. */
CfPolicy policy_of(const Call *call, double usual_rate);

/* In the call's galleries, within the key's filter. Only `filter`, `skipped_subject` and `counts`
 * are read of `search`. `decision` is the caller's to clear whatever the outcome. */
bool identify_probe(const Call *call, const CfPolicy *policy, const CfProbe *probe, Search search,
                    CfDecision *decision, GError **error);

/* Against a subject of the call's gallery, whom it notes in the call's audit entry. */
bool verify_subject(Call *call, const CfPolicy *policy, const CfProbe *probe, const char *name,
                    CfDecision *decision, GError **error);

/* The members beside `match`. A key that sees no scores gets only those that tell nothing of who is
 * enrolled: `modality`, `frames`, `liveness_test`, and the `reason` for a face that is not live. */
void put_decision(GString *json, const Call *call, const CfPolicy *policy, const CfProbe *probe,
                  const CfDecision *decision);

/* `score` and `false_match_chance`, which are null for NULL. */
void put_evidence(GString *json, const CfCandidate *candidate);

/* Notes one face's decision for the audit trail. A verification's subject is in the request's own
 * entry already. */
void audit_decision(Call *call, const CfProbe *probe, const CfDecision *decision);
