/* How held-out people's probes score against their fold's photos, block by block. A pair's score is
 *
 *   s = sum_b share_b cosine_b,
 *
 * so any weights can be judged without training again. They are judged by a soft verification rate,
 * with m and d the mean and deviation of the impostors' scores:
 *
 *   the mean over people, and over their genuine pairs, of 1 / (1 + exp(3.5 - (s - m) / d)).
 *
 * Counting errors instead is too coarse for a few dozen people, and says nothing once there are
 * none. */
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
} CfPairScores;

void cf_pair_scores_clear(CfPairScores *pairs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfPairScores, cf_pair_scores_clear)

/* Adds a fold, whose probes are projected by `probe`. The same folds give the same pairs in the
 * same order, and their number is bounded. */
void cf_pair_scores_add(CfPairScores *pairs, const CfPairing *held_out, const CfModality *probe);

/* Pairs with the factors that turn a pair's cosines into its score. */
typedef struct {
    const CfPairScores *pairs;
    float shares[CF_MAX_BLOCKS];
} CfScoring;

CfScoring cf_scoring(const CfPairScores *pairs, const CfModality *probe, const CfModality *gallery);
float cf_scoring_score(const CfScoring *scoring, const CfPair *pair);

/* The standard deviation of the impostors' cosines in one block. */
double cf_pair_scores_spread(const CfPairScores *pairs, int block);

/* What the candidate gains over the baseline on the same pairs, less `caution` times its standard
 * error between people. With `without_sources`, only pairs with another photo count. */
double cf_scoring_gain(const CfScoring *candidate, const CfScoring *baseline, bool without_sources,
                       double caution);
