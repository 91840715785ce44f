#include "core/trainer/fusion/branch.h"

#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/built_in.h"
#include "core/trainer/data/remeasure.h"
#include "core/trainer/fusion/tuning_pairs.h"
#include "core/trainer/fusion/whitening.h"

#include <math.h>

enum {
    FEWEST_PEOPLE = 12,

    LARGEST_EPOCH = 1000, /* pairs; a larger set gets more variety, in the same time */
};

/* The run with everyone, as shares of the first run's steps and rate. */
static const float FINAL_STEPS = 0.25f, FINAL_RATE = 0.4f;

/* The rate rises with the people from the first of these to the second, at CF_AMPLE_PEOPLE. */
static const float LEAST_RATE = 0.0025f, MOST_RATE = 0.008f;

/* The tuned block's weight against an untuned one's. It is whitened less than they are, since the
 * branch has already removed much, and fits its training pairs better than it will new ones. */
static const float TUNED_WEIGHT = 1.8f, WHITENING_CAUTION = 4;

typedef struct {
    const CfBranchTask *task;
    const CfPairing *pairing;
    int block;
    CfTuner *tuner;
    size_t steps;
    CfFold fold;
    GArray *pairs;
    CfPairing tuned; /* `pairing`, measured by the branch */
    CfLinearFit fit;
} Tuning;

static void clear_tuning(Tuning *tuning) {
    cf_tuner_free(tuning->tuner);
    cf_fold_clear(&tuning->fold);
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
    float share = fminf((float)cf_pairing_people(tuning->pairing) / CF_AMPLE_PEOPLE, 1);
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
        if (everyone || !tuning->fold.held_out[photos->subjects[row]])
            cf_add_scaled(cf_matrix_row(&people, photos->subjects[row]), 1,
                          cf_matrix_row(&photos->features, row) + part->offset, people.columns);
    for (size_t person = 0; person < people.rows; person++)
        cf_normalize(cf_matrix_row(&people, person), people.columns);
    return people;
}

static bool measure_probes(Tuning *tuning, GBytes *weights, GError **error) {
    const CfBranchTask *task = tuning->task;
    int known =
        cf_recipe_find_branch(task->recipe, tuning->pairing->untrained->name, tuning->block);
    CfBranch branch = {.block = tuning->block,
                       .mirror = known < 0 ? 0 : task->recipe->branches[known].mirror,
                       .weights = weights};
    return cf_samples_remeasure(&tuning->tuned.probes, task->recipe, &branch,
                                task->options->provider, task->options->progress, error);
}

/* Tunes, measures every probe with the result, and returns the weights. */
static GBytes *tune(Tuning *tuning, bool everyone, GError **error) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    for (guint i = 0; i < tuning->pairs->len; i++) {
        CfTuningPair *pair = &g_array_index(tuning->pairs, CfTuningPair, i);
        if (everyone || !tuning->fold.held_out[pair->person])
            g_ptr_array_add(pairs, pair);
    }
    g_auto(CfMatrix) people = people_vectors(tuning, everyone);
    if (pairs->len)
        cf_tuner_run(tuning->tuner,
                     &(CfTuningRun){(const CfTuningPair *const *)pairs->pdata, pairs->len, &people,
                                    everyone ? final_steps(tuning) : tuning->steps,
                                    rate_of(tuning) * (everyone ? FINAL_RATE : 1)});
    g_autoptr(GBytes) weights = cf_tuner_weights(tuning->tuner);
    return measure_probes(tuning, weights, error) ? g_steal_pointer(&weights) : NULL;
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
static bool score_held_out(Tuning *tuning, bool whitened, CfPairScores *without, GError **error) {
    const CfFold *fold = &tuning->fold;
    g_auto(CfModality) modality = {0};
    if (!cf_linear_fit_fold(tuning->pairing, fold, whitened, &modality, without,
                            &tuning->fit.untrained_pairs, error))
        return false;
    g_auto(CfPairing) tuned_kept = cf_pairing_of_fold(&tuning->tuned, fold, CF_FOLD_TRAINING);
    g_auto(CfPairing) tuned_held_out = cf_pairing_of_fold(&tuning->tuned, fold, CF_FOLD_HELD_OUT);
    if (!fit_tuned_part(tuning, &tuned_kept, &modality, error))
        return false;
    cf_pair_scores_add(&tuning->fit.pairs, &tuned_held_out, &modality);
    return true;
}

/* The tuned block gets more weight among the networks, and the gradients keep theirs beside them.
 */
static void weigh_tuned_block(Tuning *tuning, const CfPairScores *without) {
    CfModality *modality = &tuning->fit.modality;
    float boost = TUNED_WEIGHT, networks = (float)modality->part_count - 1;
    modality->parts[tuning->block].weight *=
        boost * (float)(cf_pair_scores_spread(without, tuning->block) /
                        cf_pair_scores_spread(&tuning->fit.pairs, tuning->block));
    modality->parts[CF_GRADIENT_BLOCK].weight *= sqrtf((boost * boost + networks - 1) / networks);
}

/* Judged on the networks alone: gradients find traced pairs whatever the branch has learned. */
static bool branch_gains(const Tuning *tuning, const CfLinearFit *linear,
                         const CfPairScores *without) {
    const CfModality *gallery = tuning->pairing->gallery;
    CfScoring candidate = cf_scoring(&tuning->fit.pairs, &tuning->fit.modality, gallery);
    CfScoring baseline = cf_scoring(without, &linear->modality, gallery);
    candidate.shares[CF_GRADIENT_BLOCK] = baseline.shares[CF_GRADIENT_BLOCK] = 0;
    return cf_scoring_gain(&candidate, &baseline, false, 0) > 0;
}

static bool try_branch(Tuning *tuning, const CfLinearFit *linear, bool *gains, GError **error) {
    const CfBranchTask *task = tuning->task;
    int folds = cf_pairing_people(tuning->pairing) < CF_FEW_PEOPLE ? 4 : 5;
    tuning->fold =
        cf_fold_new(&tuning->pairing->probes, (CfFoldPlan){folds, 1, task->options->seed}, 0);
    tuning->tuned = cf_pairing_copy(tuning->pairing);
    tuning->fit = (CfLinearFit){cf_modality_copy(&linear->modality), linear->whitened, .rounds = 1};
    tuning->pairs =
        cf_read_tuning_pairs(&task->recipe->blocks[tuning->block], tuning->pairing, error);
    g_autoptr(GBytes) weights = tuning->pairs ? tune(tuning, false, error) : NULL;
    g_auto(CfPairScores) without = {0};
    if (!weights || !score_held_out(tuning, linear->whitened, &without, error))
        return false;
    weigh_tuned_block(tuning, &without);
    *gains = branch_gains(tuning, linear, &without);
    return true;
}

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
    cf_linear_fit_clear(fit);
    *fit = tuning.fit;
    tuning.fit = (CfLinearFit){0};
    cf_matrix_replace(&pairing->probes.features, cf_matrix_copy(&tuning.tuned.probes.features));
    return true;
}
