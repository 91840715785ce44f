#include "core/fusion/estimate.h"

#include <math.h>

static const double FALSE_MATCH_RATE = 0.001;

/* One pair of modalities under one choice. */
typedef struct {
    const CfPairs *pairs;
    const CfChoice *choice;
    int a, b;
} Trial;

static float score(const Trial *trial, const GArray *pairs, guint index) {
    return cf_choice_score(trial->choice, trial->a, trial->b, &g_array_index(pairs, CfPair, index));
}

static float *impostor_scores(const Trial *trial) {
    const GArray *impostors = trial->pairs->impostor;
    float *scores = g_new(float, impostors->len);
    for (guint i = 0; i < impostors->len; i++)
        scores[i] = score(trial, impostors, i);
    return scores;
}

static int search_of(const GArray *pairs, guint index) {
    return g_array_index(pairs, CfPair, index).search;
}

/* The genuine pairs that beat all of their probe's impostor pairs. */
static double rank1(const Trial *trial) {
    const GArray *genuine = trial->pairs->genuine, *impostors = trial->pairs->impostor;
    double firsts = 0;
    float rival = -INFINITY;
    for (guint i = 0, next = 0; i < genuine->len; i++) {
        int search = search_of(genuine, i);
        if (i > 0 && search != search_of(genuine, i - 1))
            rival = -INFINITY;
        for (; next < impostors->len && search_of(impostors, next) <= search; next++)
            if (search_of(impostors, next) == search)
                rival = fmaxf(rival, score(trial, impostors, next));
        firsts += score(trial, genuine, i) > rival;
    }
    return firsts / genuine->len;
}

static double verified(const Trial *trial) {
    const GArray *genuine = trial->pairs->genuine;
    g_autofree float *impostors = impostor_scores(trial);
    float threshold =
        cf_score_exceeded_by(impostors, trial->pairs->impostor->len, FALSE_MATCH_RATE);
    double passed = 0;
    for (guint i = 0; i < genuine->len; i++)
        passed += score(trial, genuine, i) > threshold;
    return passed / genuine->len;
}

static cJSON *describe(const CfSamples *samples, const Trial *trial) {
    CfChoice untrained = cf_choice_untrained(samples);
    Trial built_in = {trial->pairs, &untrained, trial->a, trial->b};
    int probe = cf_probe_modality(samples, trial->a, trial->b);
    cJSON *estimate = cJSON_CreateObject();
    cJSON_AddStringToObject(estimate, "probe", samples->modality_names[probe]);
    cJSON_AddStringToObject(estimate, "gallery",
                            samples->modality_names[trial->a + trial->b - probe]);
    cJSON_AddNumberToObject(estimate, "people", cf_samples_people(samples));
    cJSON_AddNumberToObject(estimate, "rank1", rank1(trial));
    cJSON_AddNumberToObject(estimate, "verified", verified(trial));
    cJSON_AddNumberToObject(estimate, "built_in_rank1", rank1(&built_in));
    cJSON_AddNumberToObject(estimate, "built_in_verified", verified(&built_in));
    return estimate;
}

/* Rounds meet the same pairs again, and one modality meets each from both sides. */
static CfCalibration calibrate(const Trial *trial, int rounds) {
    g_autofree float *scores = impostor_scores(trial);
    int repeats = MAX(rounds, 1) * (trial->a == trial->b ? 2 : 1);
    return cf_calibration_fit_repeated(scores, trial->pairs->impostor->len, repeats);
}

static bool scores_as_built_in(const CfSamples *samples, const Trial *trial) {
    CfChoice untrained = cf_choice_untrained(samples);
    const CfChoice *choice = trial->choice;
    return choice->strengths[CF_GRADIENT_BLOCK] == CF_UNTRAINED &&
           choice->strengths[CF_NETWORK_BLOCK] == CF_UNTRAINED &&
           choice->network_weights[trial->a] == untrained.network_weights[trial->a] &&
           choice->network_weights[trial->b] == untrained.network_weights[trial->b];
}

static bool is_stricter(const CfCalibration *first, const CfCalibration *second) {
    const double z = 3.5;
    return first->pairs > 0 &&
           first->location + z * first->scale > second->location + z * second->scale;
}

/* A sketch set does not train photo against photo, which users will run on other people than its
 * own. There, and where nothing was learned, the built-in model's caution is kept. */
static CfCalibration safe_calibration(const CfSamples *samples, const Trial *trial, int rounds,
                                      const CfRecipe *recipe) {
    CfCalibration own = calibrate(trial, rounds);
    const char *first = samples->modality_names[trial->a];
    CfCalibration built_in =
        cf_built_in_calibration(recipe, first, samples->modality_names[trial->b]);
    bool photos = trial->a == trial->b && cf_is_photo(first);
    if (!scores_as_built_in(samples, trial) && !(photos && !trial->pairs->genuine->len))
        return own;
    return own.pairs > 0 && !is_stricter(&built_in, &own) ? own : built_in;
}

void cf_estimate(const CfSamples *samples, const CfEvidence *evidence, const CfChoice *choice,
                 CfModel *model) {
    if (evidence->aliases)
        cJSON_AddNumberToObject(model->notes, "aliases", evidence->aliases);
    cJSON *estimates = cJSON_AddArrayToObject(model->notes, "estimates");
    for (int a = 0; a < samples->modality_count; a++)
        for (int b = a; b < samples->modality_count; b++) {
            Trial trial = {&evidence->of[a][b], choice, a, b};
            model->calibration[a][b] = model->calibration[b][a] =
                safe_calibration(samples, &trial, evidence->rounds, &model->recipe);
            if (trial.pairs->genuine->len && trial.pairs->impostor->len)
                cJSON_AddItemToArray(estimates, describe(samples, &trial));
        }
}
