/* A choice is judged by a smooth verification rate: how far, in standard deviations of the
 * impostor scores, each genuine pair stands above their mean, through a logistic curve. Counting
 * errors instead is too coarse for a few dozen people, and says nothing once there are none. */
#include "core/fusion/choice.h"

#include <math.h>

/* About where a false match rate of 0.1% puts the threshold. */
static const double OPERATING_POINT = 3.5;

/* The network's share of the score. */
static const float SHARES[] = {0.03f, 0.1f,  0.15f, 0.2f,  0.27f, 0.35f, 0.5f,
                               0.65f, 0.75f, 0.82f, 0.88f, 0.93f, 0.97f};

/* Galleries mostly hold one modality, so searches within another count for less. */
static const double SAME_MODALITY_VOTE = 0.25;

/* The pairs of modalities on which a decision is judged. */
typedef struct {
    const CfEvidence *evidence;
    double votes[CF_MAX_MODALITIES][CF_MAX_MODALITIES];
} Jury;

CfChoice cf_choice_untrained(const CfSamples *samples) {
    CfChoice choice = {.strengths = {CF_UNTRAINED, CF_UNTRAINED}};
    for (int m = 0; m < samples->modality_count; m++)
        choice.network_weights[m] = cf_built_in_network_weight(samples->modality_names[m]);
    return choice;
}

float cf_choice_score(const CfChoice *choice, int a, int b, const CfPair *pair) {
    float first = choice->network_weights[a], second = choice->network_weights[b];
    float gradients = pair->scores[CF_GRADIENT_BLOCK][choice->strengths[CF_GRADIENT_BLOCK]];
    float network = pair->scores[CF_NETWORK_BLOCK][choice->strengths[CF_NETWORK_BLOCK]];
    return (gradients + first * second * network) /
           sqrtf((1 + first * first) * (1 + second * second));
}

/* Adds each genuine pair's merit to its person's. Scores here are gradients + weight * network. */
static void add_merits(const CfPairs *pairs, const CfStrength *strengths, double weight,
                       double vote, double *merits) {
    enum { G = CF_GRADIENT_BLOCK, N = CF_NETWORK_BLOCK };
    CfStrength g = strengths[G], n = strengths[N];
    double mean = pairs->mean[G][g] + weight * pairs->mean[N][n];
    double square = pairs->square[G][g] + 2 * weight * pairs->product[g][n] +
                    weight * weight * pairs->square[N][n];
    double spread = sqrt(fmax(square - mean * mean, 1e-12));
    for (guint i = 0; i < pairs->genuine->len; i++) {
        const CfPair *pair = &g_array_index(pairs->genuine, CfPair, i);
        double distance = (pair->scores[G][g] + weight * pair->scores[N][n] - mean) / spread;
        merits[pair->person] += vote / (1 + exp(OPERATING_POINT - distance)) / pairs->genuine->len;
    }
}

/* One for each person. */
static double *merits_of(const Jury *jury, const CfChoice *choice) {
    const CfEvidence *evidence = jury->evidence;
    double *merits = g_new0(double, evidence->subject_count);
    for (int a = 0; a < evidence->modality_count; a++)
        for (int b = a; b < evidence->modality_count; b++)
            if (jury->votes[a][b] > 0 && evidence->of[a][b].impostor->len)
                add_merits(&evidence->of[a][b], choice->strengths,
                           choice->network_weights[a] * choice->network_weights[b],
                           jury->votes[a][b], merits);
    return merits;
}

/* The challenger's gain over the holder, less its standard error between people. */
static double sure_gain(const Jury *jury, const CfChoice *challenger, const CfChoice *holder) {
    g_autofree double *new = merits_of(jury, challenger);
    g_autofree double *old = merits_of(jury, holder);
    double people = 0, sum = 0, squares = 0;
    for (int person = 0; person < jury->evidence->subject_count; person++) {
        people += old[person] > 0;
        sum += new[person] - old[person];
        squares += pow(new[person] - old[person], 2);
    }
    return people < 2 ? 0 : sum - sqrt(fmax(people * squares - sum * sum, 0) / (people - 1));
}

static void add_to_jury(Jury *jury, int modality, int gallery) {
    jury->votes[modality][modality] = SAME_MODALITY_VOTE;
    jury->votes[MIN(modality, gallery)][MAX(modality, gallery)] = 1;
}

/* Sets the weight of one modality, which may be the gallery's. */
static void choose_weight(const CfEvidence *evidence, int modality, int gallery, CfChoice *choice) {
    Jury jury = {.evidence = evidence};
    add_to_jury(&jury, modality, gallery);
    CfChoice start = *choice, trial = *choice;
    double best = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SHARES); i++) {
        float odds = SHARES[i] / (1 - SHARES[i]);
        trial.network_weights[modality] =
            modality == gallery ? sqrtf(odds) : odds / start.network_weights[gallery];
        double gain = sure_gain(&jury, &trial, &start);
        if (gain > best) {
            best = gain;
            *choice = trial;
        }
    }
}

/* The gallery's weight is set by its own pairs alone, so that no other modality can bend it. */
static CfChoice with_best_weights(const CfSamples *samples, const CfEvidence *evidence,
                                  CfStrength gradients, CfStrength network) {
    CfChoice choice = cf_choice_untrained(samples);
    choice.strengths[CF_GRADIENT_BLOCK] = gradients;
    choice.strengths[CF_NETWORK_BLOCK] = network;
    int gallery = cf_gallery_modality(samples);
    choose_weight(evidence, gallery, gallery, &choice);
    for (int m = 0; m < samples->modality_count; m++)
        if (m != gallery)
            choose_weight(evidence, m, gallery, &choice);
    return choice;
}

CfChoice cf_choice_best(const CfSamples *samples, const CfEvidence *evidence) {
    int gallery = cf_gallery_modality(samples);
    Jury jury = {.evidence = evidence};
    for (int m = 0; m < samples->modality_count; m++)
        add_to_jury(&jury, m, gallery);
    CfChoice best = cf_choice_untrained(samples);
    for (CfStrength gradients = 0; gradients < CF_STRENGTHS; gradients++)
        for (CfStrength network = 0; network <= CF_STRONG; network++) {
            CfChoice trial = with_best_weights(samples, evidence, gradients, network);
            if (sure_gain(&jury, &trial, &best) > 0)
                best = trial;
        }
    return best;
}
