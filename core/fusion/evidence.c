#include "core/fusion/evidence.h"

#include "core/fusion/aliases.h"
#include "core/linalg/algebra.h"

enum {
    FEWEST_PEOPLE = 6,
    SMALL_SET = 50,     /* below it, fewer and larger folds, so that they hold impostor pairs */
    ROUND_PEOPLE = 200, /* rounds repeat until about this many people have been held out */
    MOST_ROUNDS = 4,
    MOST_ROWS = 1200,        /* of a fold's held-out pictures, which bounds the pairs */
    MOST_OF_ONE_PERSON = 12, /* in one modality */
};

/* One modality's held-out pictures, projected in every way. */
typedef struct {
    CfSamples samples;
    CfMatrix blocks[CF_BUILT_IN_BLOCKS][CF_STRENGTHS];
} Strangers;

static void clear_strangers(Strangers *strangers) {
    cf_samples_clear(&strangers->samples);
    for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++)
        for (int s = 0; s < CF_STRENGTHS; s++)
            cf_matrix_clear(&strangers->blocks[b][s]);
}

/* Labels each held-out row with its modality and the rest with -1. Whole people are left out once
 * there are rows enough, so that those who stay keep their genuine pairs. */
static int *choose_rows(const CfSamples *samples, const int *folds, int fold) {
    int people = samples->subject_count, modalities = samples->modality_count, total = 0;
    int *labels = g_new(int, samples->features.rows);
    g_autofree int *counts = g_new0(int, (size_t)people *modalities);
    for (size_t row = 0; row < samples->features.rows; row++) {
        int *count = &counts[samples->subjects[row] * modalities + samples->modalities[row]];
        bool taken = folds[row] == fold && *count < MOST_OF_ONE_PERSON;
        labels[row] = taken ? samples->modalities[row] : -1;
        *count += taken;
    }
    int last = 0;
    for (; last < people * modalities && total < MOST_ROWS; last++)
        total += counts[last];
    for (size_t row = 0; row < samples->features.rows; row++)
        if (samples->subjects[row] * modalities >= last)
            labels[row] = -1;
    return labels;
}

static bool project_strangers(const CfSamples *training, const CfRecipe *recipe,
                              Strangers *strangers, GError **error) {
    for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++) {
        g_auto(CfWhitening) whitening = cf_whitening_learn(training, recipe, b);
        for (CfStrength s = 0; s < CF_STRENGTHS; s++) {
            CfPart parts[CF_MAX_MODALITIES];
            if (!cf_whitening_parts(&whitening, s, parts, error))
                return false;
            for (int m = 0; m < training->modality_count; m++) {
                strangers[m].blocks[b][s] =
                    cf_part_apply(&parts[m], &strangers[m].samples.features);
                cf_part_clear(&parts[m]);
            }
        }
    }
    return true;
}

/* Every probe against every gallery picture, probe by probe. */
static CfPair *score_all(const Strangers *probes, const Strangers *gallery) {
    size_t count = probes->samples.features.rows * gallery->samples.features.rows;
    CfPair *all = g_new(CfPair, count);
    for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++)
        for (int s = 0; s < CF_STRENGTHS; s++) {
            g_auto(CfMatrix) scores = cf_matrix_dots(&probes->blocks[b][s], &gallery->blocks[b][s]);
            for (size_t i = 0; i < count; i++)
                all[i].scores[b][s] = scores.values[i];
        }
    return all;
}

static void add_pairs(CfPairs *pairs, const Strangers *probes, const Strangers *gallery,
                      int first_search) {
    size_t rows = probes->samples.features.rows, columns = gallery->samples.features.rows;
    if (!rows || !columns)
        return;
    g_autofree CfPair *all = score_all(probes, gallery);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            CfPair *pair = &all[i * columns + j];
            pair->search = first_search + (int)i;
            pair->person = probes->samples.subjects[i];
            pair->other = gallery->samples.subjects[j];
            bool genuine = pair->person == pair->other;
            if (probes != gallery || i != j)
                g_array_append_val(genuine ? pairs->genuine : pairs->impostor, *pair);
        }
}

/* `step` numbers the folds of all rounds. */
static bool add_fold(CfEvidence *evidence, const CfSamples *samples, const CfRecipe *recipe,
                     const int *folds, int fold, int step, GError **error) {
    g_auto(CfSamples) training = cf_samples_without(samples, folds, fold);
    g_autofree int *labels = choose_rows(samples, folds, fold);
    Strangers strangers[CF_MAX_MODALITIES] = {0};
    for (int m = 0; m < samples->modality_count; m++)
        strangers[m].samples = cf_samples_with(samples, labels, m);
    bool projected = project_strangers(&training, recipe, strangers, error);
    for (int a = 0; projected && a < samples->modality_count; a++)
        for (int b = a; b < samples->modality_count; b++) {
            int probe = cf_probe_modality(samples, a, b);
            add_pairs(&evidence->of[a][b], &strangers[probe], &strangers[a + b - probe],
                      step * 2 * MOST_ROWS);
        }
    for (int m = 0; m < samples->modality_count; m++)
        clear_strangers(&strangers[m]);
    return projected;
}

static void take_moments(CfPairs *pairs) {
    *pairs = (CfPairs){.genuine = pairs->genuine, .impostor = pairs->impostor};
    double share = 1.0 / MAX(pairs->impostor->len, 1);
    for (guint i = 0; i < pairs->impostor->len; i++) {
        const CfPair *pair = &g_array_index(pairs->impostor, CfPair, i);
        for (int s = 0; s < CF_STRENGTHS; s++) {
            for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++) {
                pairs->mean[b][s] += share * pair->scores[b][s];
                pairs->square[b][s] += share * pair->scores[b][s] * pair->scores[b][s];
            }
            for (int t = 0; t < CF_STRENGTHS; t++)
                pairs->product[s][t] +=
                    share * pair->scores[CF_GRADIENT_BLOCK][s] * pair->scores[CF_NETWORK_BLOCK][t];
        }
    }
}

static void take_all_moments(CfEvidence *evidence) {
    for (int a = 0; a < evidence->modality_count; a++)
        for (int b = a; b < evidence->modality_count; b++)
            take_moments(&evidence->of[a][b]);
}

static CfEvidence *empty_evidence(const CfSamples *samples) {
    CfEvidence *evidence = g_new0(CfEvidence, 1);
    evidence->modality_count = samples->modality_count;
    evidence->subject_count = samples->subject_count;
    for (int a = 0; a < samples->modality_count; a++)
        for (int b = a; b < samples->modality_count; b++) {
            evidence->of[a][b].genuine = g_array_new(false, false, sizeof(CfPair));
            evidence->of[a][b].impostor = g_array_new(false, false, sizeof(CfPair));
        }
    return evidence;
}

CfEvidence *cf_evidence_gather(const CfSamples *samples, const CfRecipe *recipe, uint32_t seed,
                               const CfProgress *progress, GError **error) {
    g_autoptr(CfEvidence) evidence = empty_evidence(samples);
    int people = cf_samples_people(samples), fold_count = people < SMALL_SET ? 3 : 5;
    evidence->rounds = people < FEWEST_PEOPLE ? 0 : CLAMP(ROUND_PEOPLE / people, 1, MOST_ROUNDS);
    for (int round = 0, step = 0; round < evidence->rounds; round++) {
        g_autofree int *folds = cf_split_into_folds(samples, fold_count, seed + round);
        for (int fold = 0; fold < fold_count; fold++) {
            if (!add_fold(evidence, samples, recipe, folds, fold, step, error))
                return NULL;
            cf_progress(progress, "cross-validating", ++step, evidence->rounds * fold_count);
        }
    }
    take_all_moments(evidence);
    evidence->aliases = cf_evidence_drop_aliases(evidence, samples);
    if (evidence->aliases)
        take_all_moments(evidence);
    return g_steal_pointer(&evidence);
}

void cf_evidence_free(CfEvidence *evidence) {
    if (!evidence)
        return;
    for (int a = 0; a < evidence->modality_count; a++)
        for (int b = a; b < evidence->modality_count; b++) {
            g_array_unref(evidence->of[a][b].genuine);
            g_array_unref(evidence->of[a][b].impostor);
        }
    g_free(evidence);
}
