#include "core/trainer/fusion/estimate.h"

#include <math.h>

static const double FALSE_MATCH_RATE = 0.001;

enum { FEWEST_PEOPLE = 5 }; /* with another photo */

static const CfPair *pair_at(const GArray *list, guint index) {
    return &g_array_index(list, CfPair, index);
}

static float *impostor_scores(const CfScoring *scoring) {
    const GArray *impostors = scoring->pairs->impostor;
    float *scores = g_new(float, impostors->len);
    for (guint i = 0; i < impostors->len; i++)
        scores[i] = cf_scoring_score(scoring, pair_at(impostors, i));
    return scores;
}

static int count_people(const CfPairScores *pairs, bool without_sources) {
    g_autofree bool *seen = g_new0(bool, pairs->subject_count);
    int count = 0;
    for (guint i = 0; i < pairs->genuine->len; i++) {
        const CfPair *pair = pair_at(pairs->genuine, i);
        if (!(without_sources && pair->is_source) && !seen[pair->person]) {
            seen[pair->person] = true;
            count++;
        }
    }
    return count;
}

/* The highest impostor score of each search. */
static float *top_impostors_of(const CfPairScores *pairs, const float *scores) {
    float *tops = g_new(float, pairs->searches);
    for (int search = 0; search < pairs->searches; search++)
        tops[search] = -INFINITY;
    for (guint i = 0; i < pairs->impostor->len; i++) {
        float *top = &tops[pair_at(pairs->impostor, i)->search];
        *top = fmaxf(*top, scores[i]);
    }
    return tops;
}

static void add_rates(const CfScoring *scoring, bool without_sources, const char *rank1_key,
                      const char *verified_key, cJSON *entry) {
    const CfPairScores *pairs = scoring->pairs;
    g_autofree float *impostors = impostor_scores(scoring);
    g_autofree float *tops = top_impostors_of(pairs, impostors);
    float threshold = cf_score_exceeded_by(impostors, pairs->impostor->len, FALSE_MATCH_RATE);
    double count = 0, first = 0, verified = 0;
    for (guint i = 0; i < pairs->genuine->len; i++) {
        const CfPair *pair = pair_at(pairs->genuine, i);
        if (without_sources && pair->is_source)
            continue;
        float score = cf_scoring_score(scoring, pair);
        count++;
        first += score > tops[pair->search];
        verified += score > threshold;
    }
    cJSON_AddNumberToObject(entry, rank1_key, first / count);
    cJSON_AddNumberToObject(entry, verified_key, verified / count);
}

void cf_estimate(const CfScoring *trained, const CfScoring *built_in, cJSON *entry) {
    const CfPairScores *pairs = trained->pairs;
    bool traced = count_people(pairs, true) < FEWEST_PEOPLE;
    cJSON_AddNumberToObject(entry, "people", count_people(pairs, !traced));
    cJSON_AddBoolToObject(entry, "traced", traced);
    if (pairs->genuine->len == 0 || pairs->impostor->len == 0)
        return;
    add_rates(trained, !traced, "rank1", "verified", entry);
    add_rates(built_in, !traced, "built_in_rank1", "built_in_verified", entry);
}

CfCalibration cf_estimate_calibration(const CfScoring *scoring, int rounds) {
    g_autofree float *scores = impostor_scores(scoring);
    return cf_calibration_fit_repeated(scores, scoring->pairs->impostor->len, rounds);
}
