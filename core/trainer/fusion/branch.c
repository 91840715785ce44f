#include "core/trainer/fusion/branch.h"

#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/built_in.h"
#include "core/trainer/fusion/branch_pictures.h"
#include "core/trainer/fusion/whitening.h"

#include <math.h>

enum {
    FEWEST_PEOPLE = 12,
    SMALL_SET = 50,       /* below it, a quarter of the people are held out and not a fifth */
    LARGEST_EPOCH = 1000, /* pairs; a larger set gets more variety, in the same time */
};

/* The run with everyone, as shares of the first run's steps and rate. */
static const float FINAL_STEPS = 0.25f, FINAL_RATE = 0.4f;

/* The rate rises with the people from the first of these to the second. */
static const float LEAST_RATE = 0.0025f, MOST_RATE = 0.008f, MANY_PEOPLE = 400;

/* The tuned block's weight against an untuned one's. It is whitened less than they are, since the
 * branch has already removed much, and fits its training pairs better than it will new ones. */
static const float TUNED_WEIGHT = 1.8f, WHITENING_CAUTION = 4;

typedef struct {
    const CfBranchTask *task;
    const CfPairing *pairing;
    int block;
    CfTuner *tuner;
    size_t steps;
    int *folds; /* fold 0 is held out */
    GArray *pairs;
    CfPairing tuned; /* `pairing`, measured by the branch */
    CfLinearFit fit;
} Tuning;

static void clear_tuning(Tuning *tuning) {
    cf_tuner_free(tuning->tuner);
    g_free(tuning->folds);
    g_clear_pointer(&tuning->pairs, g_array_unref);
    cf_pairing_clear(&tuning->tuned);
    cf_linear_fit_clear(&tuning->fit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tuning, clear_tuning)

void cf_branch_fit_clear(CfBranchFit *branch) {
    g_clear_pointer(&branch->weights, g_bytes_unref);
    g_clear_pointer(&branch->reason, g_free);
}

static float rate_of(const Tuning *tuning) {
    float share = fminf((float)cf_pairing_people(tuning->pairing) / MANY_PEOPLE, 1);
    return LEAST_RATE + share * (MOST_RATE - LEAST_RATE);
}

static size_t final_steps(const Tuning *tuning) {
    return (size_t)ceilf(FINAL_STEPS * (float)tuning->steps);
}

/* Takes the first network that can be tuned. Returns NULL, or the reason why none is. */
static char *open_tuner(Tuning *tuning) {
    const CfBranchTask *task = tuning->task;
    const CfSamples *probes = &tuning->pairing->probes;
    if (task->epochs == 0 || !probes->origins)
        return g_strdup("tuning is off");
    if (cf_pairing_people(tuning->pairing) < FEWEST_PEOPLE)
        return g_strdup_printf("tuning needs %d people", FEWEST_PEOPLE);
    double pictures = task->epochs * MIN(probes->features.rows, LARGEST_EPOCH);
    tuning->steps = (size_t)ceil(pictures / CF_TUNING_BATCH / (1 + FINAL_STEPS));
    g_autoptr(GError) cause = NULL;
    for (int b = CF_GRADIENT_BLOCK + 1; !tuning->tuner && b < task->recipe->block_count; b++) {
        tuning->block = b;
        tuning->tuner =
            cf_tuner_new(&task->recipe->blocks[b], task->options->seed, task->options->progress,
                         tuning->steps + final_steps(tuning), cause ? NULL : &cause);
    }
    if (tuning->tuner)
        return NULL;
    return g_strconcat("the network cannot be tuned: ", cause ? cause->message : "none", NULL);
}

/* Each person's mean photo vector, or zero for one who is held out. */
static CfMatrix people_vectors(const Tuning *tuning, bool everyone) {
    const CfSamples *photos = &tuning->pairing->photos;
    const CfPart *part = &tuning->pairing->gallery->parts[tuning->block];
    CfMatrix people = cf_matrix_new(photos->subject_count, part->projection.inputs);
    for (size_t row = 0; row < photos->features.rows; row++)
        if (everyone || tuning->folds[photos->subjects[row]] > 0)
            cf_add_scaled(cf_matrix_row(&people, photos->subjects[row]), 1,
                          cf_matrix_row(&photos->features, row) + part->offset, people.columns);
    for (size_t person = 0; person < people.rows; person++)
        cf_normalize(cf_matrix_row(&people, person), people.columns);
    return people;
}

/* Tunes, measures every probe with the result, and returns the weights. */
static GBytes *tune(Tuning *tuning, bool everyone, GError **error) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    for (guint i = 0; i < tuning->pairs->len; i++) {
        CfTuningPair *pair = &g_array_index(tuning->pairs, CfTuningPair, i);
        if (everyone || tuning->folds[pair->person] != 0)
            g_ptr_array_add(pairs, pair);
    }
    g_auto(CfMatrix) people = people_vectors(tuning, everyone);
    if (pairs->len)
        cf_tuner_run(tuning->tuner,
                     &(CfTuningRun){(const CfTuningPair *const *)pairs->pdata, pairs->len, &people,
                                    everyone ? final_steps(tuning) : tuning->steps,
                                    rate_of(tuning) * (everyone ? FINAL_RATE : 1)});
    g_autoptr(GBytes) weights = cf_tuner_weights(tuning->tuner);
    return cf_measure_with_branch(tuning->task, tuning->block, weights, &tuning->tuned.probes,
                                  error)
               ? g_steal_pointer(&weights)
               : NULL;
}

/* A branch aims at the photos' vectors, so its mean starts from theirs. */
static bool fit_tuned_part(const Tuning *tuning, const CfPairing *pairing, CfModality *modality,
                           GError **error) {
    CfPart *part = &modality->parts[tuning->block];
    cf_matrix_clear(&part->projection.weights);
    cf_matrix_replace(&part->projection.mean,
                      cf_matrix_copy(&pairing->gallery->parts[tuning->block].projection.mean));
    return cf_whiten_part(pairing, tuning->block, WHITENING_CAUTION, part, error);
}

/* The held-out fold's pairs without the branch and with it, under linear steps that the other
 * folds alone have fitted. */
static bool gather_evidence(Tuning *tuning, bool whitened, CfEvidence *without, GError **error) {
    const CfModality *untrained = tuning->task->untrained;
    g_auto(CfPairing) kept = cf_pairing_of_fold(tuning->pairing, tuning->folds, 0, false);
    g_auto(CfPairing) held_out = cf_pairing_of_fold(tuning->pairing, tuning->folds, 0, true);
    g_auto(CfModality) modality = {0};
    if (!whitened)
        modality = cf_modality_copy(untrained);
    else if (!cf_whiten_modality(&kept, untrained, &modality, error))
        return false;
    cf_evidence_add(&tuning->fit.untrained_evidence, &held_out, untrained);
    cf_evidence_add(without, &held_out, &modality);

    g_auto(CfPairing) tuned_kept = cf_pairing_of_fold(&tuning->tuned, tuning->folds, 0, false);
    g_auto(CfPairing) tuned_held_out = cf_pairing_of_fold(&tuning->tuned, tuning->folds, 0, true);
    if (!fit_tuned_part(tuning, &tuned_kept, &modality, error))
        return false;
    cf_evidence_add(&tuning->fit.evidence, &tuned_held_out, &modality);
    return true;
}

/* The tuned block gets more say among the networks, and the gradients keep theirs beside them. */
static void weigh_tuned_block(Tuning *tuning, const CfEvidence *without) {
    CfModality *modality = &tuning->fit.modality;
    float boost = TUNED_WEIGHT, networks = (float)modality->part_count - 1;
    modality->parts[tuning->block].weight *=
        boost * (float)(cf_evidence_spread(without, tuning->block) /
                        cf_evidence_spread(&tuning->fit.evidence, tuning->block));
    modality->parts[CF_GRADIENT_BLOCK].weight *= sqrtf((boost * boost + networks - 1) / networks);
}

/* Judged on the networks alone: gradients find traced pairs whatever the branch has learned. */
static bool branch_gains(const Tuning *tuning, const CfLinearFit *linear,
                         const CfEvidence *without) {
    const CfModality *gallery = tuning->pairing->gallery;
    CfScoring challenger = cf_scoring(&tuning->fit.evidence, &tuning->fit.modality, gallery);
    CfScoring holder = cf_scoring(without, &linear->modality, gallery);
    challenger.shares[CF_GRADIENT_BLOCK] = holder.shares[CF_GRADIENT_BLOCK] = 0;
    return cf_scoring_gain(&challenger, &holder, false, 0) > 0;
}

static bool try_branch(Tuning *tuning, const CfLinearFit *linear, bool *gains, GError **error) {
    const CfBranchTask *task = tuning->task;
    int fold_count = cf_pairing_people(tuning->pairing) < SMALL_SET ? 4 : 5;
    tuning->folds = cf_pairing_folds(tuning->pairing, fold_count, task->options->seed);
    tuning->tuned = cf_pairing_of_fold(tuning->pairing, tuning->folds, fold_count, false);
    tuning->fit = (CfLinearFit){cf_modality_copy(&linear->modality), linear->whitened, .rounds = 1};
    tuning->pairs = cf_read_tuning_pairs(task, tuning->block, tuning->pairing, error);
    g_autoptr(GBytes) weights = tuning->pairs ? tune(tuning, false, error) : NULL;
    g_auto(CfEvidence) without = {0};
    if (!weights || !gather_evidence(tuning, linear->whitened, &without, error))
        return false;
    weigh_tuned_block(tuning, &without);
    *gains = branch_gains(tuning, linear, &without);
    return true;
}

#define SWAP(Type, a, b)                                                                           \
    do {                                                                                           \
        Type held = (a);                                                                           \
        (a) = (b);                                                                                 \
        (b) = held;                                                                                \
    } while (0)

bool cf_branch_fit(const CfBranchTask *task, CfPairing *pairing, CfLinearFit *fit,
                   CfBranchFit *branch, GError **error) {
    g_auto(Tuning) tuning = {task, pairing};
    *branch = (CfBranchFit){.reason = open_tuner(&tuning)};
    if (branch->reason)
        return true;
    bool gains = false;
    if (!try_branch(&tuning, fit, &gains, error))
        return false;
    if (!gains) {
        branch->reason = g_strdup("held-out people did not gain from it");
        return true;
    }
    branch->block = tuning.block;
    branch->weights = tune(&tuning, true, error);
    if (!branch->weights || !fit_tuned_part(&tuning, &tuning.tuned, &tuning.fit.modality, error))
        return false;
    SWAP(CfLinearFit, *fit, tuning.fit);
    SWAP(CfPairing, *pairing, tuning.tuned);
    return true;
}
