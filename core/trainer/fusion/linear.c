#include "core/trainer/fusion/linear.h"

#include "core/runtime/model/built_in.h"
#include "core/trainer/fusion/whitening.h"

enum {
    FEWEST_PEOPLE = 6,
    SMALL_SET = 50,     /* below it, fewer and larger folds, so that they hold impostor pairs */
    ROUND_PEOPLE = 200, /* rounds repeat until about this many people have been held out */
    MOST_ROUNDS = 4,
};

/* Candidates for the gradients' weight, against 1 for each of two networks. */
static const float GRADIENT_WEIGHTS[] = {0, 0.8f, 1.6f, 3.2f, 6.4f, 12.8f, 25.6f};

void cf_linear_fit_clear(CfLinearFit *fit) {
    cf_modality_clear(&fit->modality);
    cf_evidence_clear(&fit->evidence);
    cf_evidence_clear(&fit->untrained_evidence);
}

bool cf_whiten_modality(const CfPairing *pairing, const CfModality *untrained, CfModality *modality,
                        GError **error) {
    *modality = cf_modality_copy(untrained);
    for (int b = 0; b < modality->part_count; b++)
        if (!cf_whiten_part(pairing, b, 1, &modality->parts[b], error))
            return false;
    return true;
}

static bool add_fold(const CfPairing *pairing, const CfModality *untrained, const int *folds,
                     int fold, CfLinearFit *fit, GError **error) {
    g_auto(CfPairing) kept = cf_pairing_of_fold(pairing, folds, fold, false);
    g_auto(CfPairing) held_out = cf_pairing_of_fold(pairing, folds, fold, true);
    g_auto(CfModality) whitened;
    if (!cf_whiten_modality(&kept, untrained, &whitened, error))
        return false;
    cf_evidence_add(&fit->evidence, &held_out, &whitened);
    cf_evidence_add(&fit->untrained_evidence, &held_out, untrained);
    return true;
}

static bool cross_validate(const CfPairing *pairing, const CfModality *untrained, uint32_t seed,
                           CfLinearFit *fit, GError **error) {
    int people = cf_pairing_people(pairing), fold_count = people < SMALL_SET ? 3 : 5;
    fit->rounds = people < FEWEST_PEOPLE ? 0 : CLAMP(ROUND_PEOPLE / people, 1, MOST_ROUNDS);
    for (int round = 0; round < fit->rounds; round++) {
        g_autofree int *folds = cf_pairing_folds(pairing, fold_count, seed + round);
        for (int fold = 0; fold < fold_count; fold++)
            if (!add_fold(pairing, untrained, folds, fold, fit, error))
                return false;
    }
    return true;
}

/* Whitening narrows the impostors' scores, most of all in the gradients. Each weight makes up for
 * that, so that a block keeps the say that it had. */
static void restore_spreads(CfLinearFit *fit) {
    for (int b = 0; b < fit->modality.part_count; b++)
        fit->modality.parts[b].weight *= (float)(cf_evidence_spread(&fit->untrained_evidence, b) /
                                                 cf_evidence_spread(&fit->evidence, b));
}

/* A probe shares its outline with its source and with no other photo, so sources may speak against
 * the gradients but never for them. */
static void choose_gradient_weight(const CfPairing *pairing, CfLinearFit *fit) {
    float *weight = &fit->modality.parts[CF_GRADIENT_BLOCK].weight, start = *weight, best = start;
    CfScoring holder = cf_scoring(&fit->evidence, &fit->modality, pairing->gallery);
    double best_gain = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(GRADIENT_WEIGHTS); i++) {
        *weight = GRADIENT_WEIGHTS[i];
        CfScoring challenger = cf_scoring(&fit->evidence, &fit->modality, pairing->gallery);
        double gain = cf_scoring_gain(&challenger, &holder, *weight > start, 1);
        if (gain > best_gain) {
            best_gain = gain;
            best = *weight;
        }
    }
    *weight = best;
}

static bool whitening_gains(const CfPairing *pairing, const CfModality *untrained,
                            const CfLinearFit *fit) {
    CfScoring challenger = cf_scoring(&fit->evidence, &fit->modality, pairing->gallery);
    CfScoring holder = cf_scoring(&fit->untrained_evidence, untrained, pairing->gallery);
    return cf_scoring_gain(&challenger, &holder, false, 1) > 0;
}

static void stay_untrained(const CfModality *untrained, CfLinearFit *fit) {
    cf_modality_clear(&fit->modality);
    fit->modality = cf_modality_copy(untrained);
    cf_evidence_clear(&fit->evidence);
    fit->evidence = fit->untrained_evidence;
    g_array_ref(fit->evidence.genuine);
    g_array_ref(fit->evidence.impostor);
}

bool cf_linear_fit(const CfPairing *pairing, const CfModality *untrained, uint32_t seed,
                   CfLinearFit *fit, GError **error) {
    *fit = (CfLinearFit){0};
    if (!cross_validate(pairing, untrained, seed, fit, error))
        return false;
    if (fit->rounds == 0) {
        fit->modality = cf_modality_copy(untrained);
        return true;
    }
    if (!cf_whiten_modality(pairing, untrained, &fit->modality, error))
        return false;
    restore_spreads(fit);
    fit->whitened = whitening_gains(pairing, untrained, fit);
    if (!fit->whitened)
        stay_untrained(untrained, fit);
    choose_gradient_weight(pairing, fit);
    return true;
}
