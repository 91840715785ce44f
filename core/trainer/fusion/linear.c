#include "core/trainer/fusion/linear.h"

#include "core/runtime/model/built_in.h"
#include "core/trainer/fusion/whitening.h"

enum {
    FEWEST_PEOPLE = 6,

    ROUND_PEOPLE = 200, /* rounds repeat until about this many people have been held out */
    MOST_ROUNDS = 4,
};

/* Candidates for the gradients' weight, against about 1 for each network. */
static const float GRADIENT_WEIGHTS[] = {0, 0.45f, 0.9f, 1.8f, 3.6f, 7.2f, 14.4f, 28.8f};

void cf_linear_fit_clear(CfLinearFit *fit) {
    cf_modality_clear(&fit->modality);
    cf_pair_scores_clear(&fit->pairs);
    cf_pair_scores_clear(&fit->untrained_pairs);
}

static bool whiten_modality(const CfPairing *pairing, CfModality *modality, GError **error) {
    for (int b = 0; b < modality->part_count; b++)
        if (!cf_whiten_part(pairing, b, 1, &modality->parts[b], error))
            return false;
    return true;
}

bool cf_linear_fit_fold(const CfPairing *pairing, const CfFold *fold, bool whitens,
                        CfModality *modality, CfPairScores *pairs, CfPairScores *untrained_pairs,
                        GError **error) {
    g_auto(CfPairing) kept = cf_pairing_of_fold(pairing, fold, CF_FOLD_TRAINING);
    g_auto(CfPairing) held_out = cf_pairing_of_fold(pairing, fold, CF_FOLD_HELD_OUT);
    *modality = cf_modality_copy(pairing->untrained);
    if (whitens && !whiten_modality(&kept, modality, error))
        return false;
    cf_pair_scores_add(pairs, &held_out, modality);
    cf_pair_scores_add(untrained_pairs, &held_out, pairing->untrained);
    return true;
}

typedef struct {
    const CfPairing *pairing;
    CfLinearFit *fit;
} Validation;

static bool add_fold(const CfFold *fold, void *context, GError **error) {
    const Validation *job = context;
    g_auto(CfModality) whitened = {0};
    return cf_linear_fit_fold(job->pairing, fold, true, &whitened, &job->fit->pairs,
                              &job->fit->untrained_pairs, error);
}

static bool cross_validate(const CfPairing *pairing, uint32_t seed, CfLinearFit *fit,
                           GError **error) {
    int people = cf_pairing_people(pairing), folds = people < CF_FEW_PEOPLE ? 3 : 5;
    fit->rounds = people < FEWEST_PEOPLE ? 0 : CLAMP(ROUND_PEOPLE / people, 1, MOST_ROUNDS);
    return cf_cross_validate(&pairing->probes, (CfFoldPlan){folds, folds * fit->rounds, seed},
                             add_fold, &(Validation){pairing, fit}, error);
}

/* Whitening narrows the impostors' scores, most of all in the gradients. Each weight makes up for
 * that, so that a block keeps its share of their variance. */
static void restore_spreads(CfLinearFit *fit) {
    for (int b = 0; b < fit->modality.part_count; b++)
        fit->modality.parts[b].weight *= (float)(cf_pair_scores_spread(&fit->untrained_pairs, b) /
                                                 cf_pair_scores_spread(&fit->pairs, b));
}

/* A probe shares its outline with its source and with no other photo, so sources may speak against
 * the gradients but never for them. */
static void choose_gradient_weight(const CfPairing *pairing, CfLinearFit *fit) {
    float *weight = &fit->modality.parts[CF_GRADIENT_BLOCK].weight, start = *weight, best = start;
    CfScoring baseline = cf_scoring(&fit->pairs, &fit->modality, pairing->gallery);
    double best_gain = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(GRADIENT_WEIGHTS); i++) {
        *weight = GRADIENT_WEIGHTS[i];
        CfScoring candidate = cf_scoring(&fit->pairs, &fit->modality, pairing->gallery);
        double gain = cf_scoring_gain(&candidate, &baseline, *weight > start, 1);
        if (gain > best_gain) {
            best_gain = gain;
            best = *weight;
        }
    }
    *weight = best;
}

static bool whitening_gains(const CfPairing *pairing, const CfLinearFit *fit) {
    CfScoring candidate = cf_scoring(&fit->pairs, &fit->modality, pairing->gallery);
    CfScoring baseline = cf_scoring(&fit->untrained_pairs, pairing->untrained, pairing->gallery);
    return cf_scoring_gain(&candidate, &baseline, false, 1) > 0;
}

static void stay_untrained(const CfModality *untrained, CfLinearFit *fit) {
    cf_modality_clear(&fit->modality);
    fit->modality = cf_modality_copy(untrained);
    cf_pair_scores_clear(&fit->pairs);
    fit->pairs = fit->untrained_pairs;
    g_array_ref(fit->pairs.genuine);
    g_array_ref(fit->pairs.impostor);
}

bool cf_linear_fit(const CfPairing *pairing, uint32_t seed, CfLinearFit *fit, GError **error) {
    *fit = (CfLinearFit){cf_modality_copy(pairing->untrained)};
    if (!cross_validate(pairing, seed, fit, error))
        return false;
    if (fit->rounds == 0)
        return true;
    if (!whiten_modality(pairing, &fit->modality, error))
        return false;
    restore_spreads(fit);
    fit->whitened = whitening_gains(pairing, fit);
    if (!fit->whitened)
        stay_untrained(pairing->untrained, fit);
    choose_gradient_weight(pairing, fit);
    return true;
}
