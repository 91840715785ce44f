#include "core/trainer/fusion/pair_scores.h"

#include "core/runtime/linalg/algebra.h"

#include <math.h>

/* About where a false match rate of 0.1% puts the threshold. */
static const double OPERATING_POINT = 3.5;

enum { MOST_PROBES = 500, MOST_PHOTOS = 500 }; /* of a fold; a probe's own photos always count */

void cf_pair_scores_clear(CfPairScores *pairs) {
    g_clear_pointer(&pairs->genuine, g_array_unref);
    g_clear_pointer(&pairs->impostor, g_array_unref);
}

/* Whether row `index` is among at most `most` that are spread evenly over `count`. */
static bool is_taken(size_t index, size_t count, size_t most) {
    return index % ((count + most - 1) / most) == 0;
}

typedef struct {
    int count;
    CfMatrix probes[CF_MAX_BLOCKS], photos[CF_MAX_BLOCKS];
} Directions;

static void add_search(CfPairScores *pairs, const CfPairing *held_out, const Directions *blocks,
                       size_t probe) {
    const CfSamples *photos = &held_out->photos;
    CfPair pair = {.search = pairs->searches++, .person = held_out->probes.subjects[probe]};
    for (size_t photo = 0; photo < photos->features.rows; photo++) {
        bool genuine = pair.person == photos->subjects[photo];
        if (!genuine && !is_taken(photo, photos->features.rows, MOST_PHOTOS))
            continue;
        pair.is_source = held_out->sources[probe] == (int)photo;
        for (int b = 0; b < blocks->count; b++)
            pair.cosines[b] =
                cf_dot(cf_matrix_row(&blocks->probes[b], probe),
                       cf_matrix_row(&blocks->photos[b], photo), blocks->photos[b].columns);
        g_array_append_val(genuine ? pairs->genuine : pairs->impostor, pair);
    }
}

void cf_pair_scores_add(CfPairScores *pairs, const CfPairing *held_out, const CfModality *probe) {
    if (!pairs->genuine)
        *pairs = (CfPairScores){g_array_new(false, false, sizeof(CfPair)),
                                g_array_new(false, false, sizeof(CfPair)),
                                .subject_count = held_out->probes.subject_count};
    size_t count = held_out->probes.features.rows;
    if (count == 0 || held_out->photos.features.rows == 0)
        return;
    Directions blocks = {probe->part_count};
    for (int b = 0; b < blocks.count; b++) {
        blocks.probes[b] = cf_part_directions(&probe->parts[b], &held_out->probes.features);
        blocks.photos[b] =
            cf_part_directions(&held_out->gallery->parts[b], &held_out->photos.features);
    }
    for (size_t row = 0; row < count; row++)
        if (is_taken(row, count, MOST_PROBES))
            add_search(pairs, held_out, &blocks, row);
    for (int b = 0; b < blocks.count; b++) {
        cf_matrix_clear(&blocks.probes[b]);
        cf_matrix_clear(&blocks.photos[b]);
    }
}

CfScoring cf_scoring(const CfPairScores *pairs, const CfModality *probe,
                     const CfModality *gallery) {
    CfScoring scoring = {pairs};
    float first[CF_MAX_BLOCKS] = {0}, second[CF_MAX_BLOCKS] = {0};
    for (int b = 0; b < probe->part_count; b++) {
        first[b] = probe->parts[b].weight;
        second[b] = gallery->parts[b].weight;
    }
    cf_normalize(first, CF_MAX_BLOCKS);
    cf_normalize(second, CF_MAX_BLOCKS);
    for (int b = 0; b < CF_MAX_BLOCKS; b++)
        scoring.shares[b] = first[b] * second[b];
    return scoring;
}

float cf_scoring_score(const CfScoring *scoring, const CfPair *pair) {
    float score = 0;
    for (int b = 0; b < CF_MAX_BLOCKS; b++)
        score += scoring->shares[b] * pair->cosines[b];
    return score;
}

typedef struct {
    double mean, deviation;
} Moments;

static Moments impostor_moments(const CfScoring *scoring) {
    const GArray *impostors = scoring->pairs->impostor;
    double sum = 0, squares = 0, count = MAX(impostors->len, 1);
    for (guint i = 0; i < impostors->len; i++) {
        double score = cf_scoring_score(scoring, &g_array_index(impostors, CfPair, i));
        sum += score;
        squares += score * score;
    }
    return (Moments){sum / count, sqrt(fmax(squares / count - pow(sum / count, 2), 1e-12))};
}

double cf_pair_scores_spread(const CfPairScores *pairs, int block) {
    CfScoring alone = {pairs};
    alone.shares[block] = 1;
    return impostor_moments(&alone).deviation;
}

/* Each person's mean over their genuine pairs; NaN for one who has none. */
static double *soft_rates(const CfScoring *scoring, bool without_sources) {
    const CfPairScores *pairs = scoring->pairs;
    Moments impostors = impostor_moments(scoring);
    double *rates = g_new0(double, pairs->subject_count);
    g_autofree int *counts = g_new0(int, pairs->subject_count);
    for (guint i = 0; i < pairs->genuine->len; i++) {
        const CfPair *pair = &g_array_index(pairs->genuine, CfPair, i);
        if (without_sources && pair->is_source)
            continue;
        double distance = (cf_scoring_score(scoring, pair) - impostors.mean) / impostors.deviation;
        rates[pair->person] += 1 / (1 + exp(OPERATING_POINT - distance));
        counts[pair->person]++;
    }
    for (int person = 0; person < pairs->subject_count; person++)
        rates[person] = counts[person] ? rates[person] / counts[person] : NAN;
    return rates;
}

double cf_scoring_gain(const CfScoring *candidate, const CfScoring *baseline, bool without_sources,
                       double caution) {
    g_autofree double *new = soft_rates(candidate, without_sources);
    g_autofree double *old = soft_rates(baseline, without_sources);
    double people = 0, sum = 0, squares = 0;
    for (int person = 0; person < baseline->pairs->subject_count; person++)
        if (!isnan(old[person])) {
            people++;
            sum += new[person] - old[person];
            squares += pow(new[person] - old[person], 2);
        }
    if (people < 2)
        return 0;
    return (sum - caution * sqrt(fmax(people * squares - sum * sum, 0) / (people - 1))) / people;
}
