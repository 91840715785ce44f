/* How held-out people's probes score against their fold's photos, block by block. A score is linear
 * in these, so any weights can be judged without training again. */
#pragma once

#include "core/trainer/fusion/pairing.h"

typedef struct {
    int search;     /* the same for all pairs of one probe in one fold, which are consecutive */
    int person;     /* in the probe */
    bool is_source; /* the probe was traced from this very photo, or taken with it */
    float cosines[CF_MAX_BLOCKS];
} CfPair;

/* Start from all zero. */
typedef struct {
    GArray *genuine, *impostor; /* of CfPair */
    int searches, subject_count;
} CfEvidence;

void cf_evidence_clear(CfEvidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfEvidence, cf_evidence_clear)

/* Adds a fold, whose probes are projected by `probe`. The same folds give the same pairs in the
 * same order, and their number is bounded. */
void cf_evidence_add(CfEvidence *evidence, const CfPairing *held_out, const CfModality *probe);

/* Evidence with the factors that turn a pair's cosines into its score. */
typedef struct {
    const CfEvidence *evidence;
    float shares[CF_MAX_BLOCKS];
} CfScoring;

CfScoring cf_scoring(const CfEvidence *evidence, const CfModality *probe,
                     const CfModality *gallery);
float cf_scoring_score(const CfScoring *scoring, const CfPair *pair);

/* The standard deviation of the impostors' cosines in one block. */
double cf_evidence_spread(const CfEvidence *evidence, int block);

/* What the challenger gains over the holder on the same pairs, less `caution` times its standard
 * error between people. With `without_sources`, only pairs with another photo count. */
double cf_scoring_gain(const CfScoring *challenger, const CfScoring *holder, bool without_sources,
                       double caution);
