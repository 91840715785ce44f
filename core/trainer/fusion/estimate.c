#include "core/trainer/fusion/estimate.h"

#include <math.h>

static const double FALSE_MATCH_RATE = 0.001;

enum { FEWEST_PEOPLE = 5 }; /* with another photo */

static const CfPair *pair_at(const GArray *pairs, guint index) {
    return &g_array_index(pairs, CfPair, index);
}

static float *impostor_scores(const CfScoring *scoring) {
    const GArray *impostors = scoring->evidence->impostor;
    float *scores = g_new(float, impostors->len);
    for (guint i = 0; i < impostors->len; i++)
        scores[i] = cf_scoring_score(scoring, pair_at(impostors, i));
    return scores;
}

static int count_people(const CfEvidence *evidence, bool without_sources) {
    g_autofree bool *seen = g_new0(bool, evidence->subject_count);
    int count = 0;
    for (guint i = 0; i < evidence->genuine->len; i++) {
        const CfPair *pair = pair_at(evidence->genuine, i);
        if (!(without_sources && pair->is_source) && !seen[pair->person]) {
            seen[pair->person] = true;
            count++;
        }
    }
    return count;
}

/* The highest impostor score of each search. */
static float *rivals_of(const CfEvidence *evidence, const float *scores) {
    float *rivals = g_new(float, evidence->searches);
    for (int search = 0; search < evidence->searches; search++)
        rivals[search] = -INFINITY;
    for (guint i = 0; i < evidence->impostor->len; i++) {
        float *rival = &rivals[pair_at(evidence->impostor, i)->search];
        *rival = fmaxf(*rival, scores[i]);
    }
    return rivals;
}

static void add_rates(const CfScoring *scoring, bool without_sources, const char *rank1_key,
                      const char *verified_key, cJSON *entry) {
    const CfEvidence *evidence = scoring->evidence;
    g_autofree float *impostors = impostor_scores(scoring);
    g_autofree float *rivals = rivals_of(evidence, impostors);
    float threshold = cf_score_exceeded_by(impostors, evidence->impostor->len, FALSE_MATCH_RATE);
    double count = 0, first = 0, verified = 0;
    for (guint i = 0; i < evidence->genuine->len; i++) {
        const CfPair *pair = pair_at(evidence->genuine, i);
        if (without_sources && pair->is_source)
            continue;
        float score = cf_scoring_score(scoring, pair);
        count++;
        first += score > rivals[pair->search];
        verified += score > threshold;
    }
    cJSON_AddNumberToObject(entry, rank1_key, first / count);
    cJSON_AddNumberToObject(entry, verified_key, verified / count);
}

void cf_estimate(const CfScoring *trained, const CfScoring *built_in, cJSON *entry) {
    const CfEvidence *evidence = trained->evidence;
    bool traced = count_people(evidence, true) < FEWEST_PEOPLE;
    cJSON_AddNumberToObject(entry, "people", count_people(evidence, !traced));
    cJSON_AddBoolToObject(entry, "traced", traced);
    if (evidence->genuine->len == 0 || evidence->impostor->len == 0)
        return;
    add_rates(trained, !traced, "rank1", "verified", entry);
    add_rates(built_in, !traced, "built_in_rank1", "built_in_verified", entry);
}

CfCalibration cf_estimate_calibration(const CfScoring *scoring, int rounds) {
    g_autofree float *scores = impostor_scores(scoring);
    return cf_calibration_fit_repeated(scores, scoring->evidence->impostor->len, rounds);
}
