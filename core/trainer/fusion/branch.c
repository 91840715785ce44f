#include "core/trainer/fusion/branch.h"

#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/built_in.h"
#include "core/trainer/data/remeasure.h"
#include "core/trainer/fusion/tuning_pairs.h"
#include "core/trainer/fusion/whitening.h"

#include <math.h>

enum {
    FEWEST_PEOPLE = 12,
    MOST_BRANCHES = 2,
    LARGEST_EPOCH = 1000, /* pairs; a larger set gets more variety, in the same time */
};

/* The run with everyone, as shares of the first run's steps and rate. */
static const float FINAL_STEPS = 0.25f, FINAL_RATE = 0.4f;

/* The rate rises with the people from the first of these to the second, at CF_AMPLE_PEOPLE. */
static const float LEAST_RATE = 0.0025f, MOST_RATE = 0.015f;

/* A branch goes only this far from the network's own weights towards the tuned ones. The rest of
 * the way is mostly the style of the set's few artists. */
static const float TUNED_SHARE = 0.9f;

/* A tuned block's weight against what it had. It is whitened less than the others are, since the
 * branch has already removed much, and fits its training pairs better than it will new ones. */
static const float TUNED_WEIGHT = 1.5f, WHITENING_CAUTION = 4;

typedef struct {
    int block;
    CfTuner *tuner;
} Branch;

typedef struct {
    const CfBranchTask *task;
    const CfPairing *pairing;
    int count;
    Branch branches[MOST_BRANCHES];
    size_t steps; /* of one branch's first run */
    CfTuningProgress progress;
    CfFold fold;
    CfPairing tuned; /* `pairing`, measured by the branches */
    CfLinearFit fit;
} Tuning;

static void clear_tuning(Tuning *tuning) {
    for (int i = 0; i < tuning->count; i++)
        cf_tuner_free(tuning->branches[i].tuner);
    cf_fold_clear(&tuning->fold);
    cf_pairing_clear(&tuning->tuned);
    cf_linear_fit_clear(&tuning->fit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tuning, clear_tuning)

void cf_branch_fit_clear(CfBranchFit *branches) {
    for (int b = 0; b < CF_MAX_BLOCKS; b++)
        g_clear_pointer(&branches->weights[b], g_bytes_unref);
    g_clear_pointer(&branches->reason, g_free);
}

static float rate_of(const Tuning *tuning) {
    float share = fminf((float)cf_pairing_people(tuning->pairing) / CF_AMPLE_PEOPLE, 1);
    return LEAST_RATE + share * (MOST_RATE - LEAST_RATE);
}

static size_t final_steps(const Tuning *tuning) {
    return (size_t)ceilf(FINAL_STEPS * (float)tuning->steps);
}

/* Returns NULL, or the reason why no network is tuned. */
static char *open_tuners(Tuning *tuning) {
    const CfBranchTask *task = tuning->task;
    const CfSamples *probes = &tuning->pairing->probes;
    if (task->epochs == 0 || !probes->origins)
        return g_strdup("tuning is off");
    if (cf_pairing_people(tuning->pairing) < FEWEST_PEOPLE)
        return g_strdup_printf("tuning needs %d people", FEWEST_PEOPLE);
    g_autoptr(GError) cause = NULL;
    for (int b = CF_GRADIENT_BLOCK + 1;
         b < task->recipe->block_count && tuning->count < MOST_BRANCHES; b++) {
        CfTuner *tuner =
            cf_tuner_new(&task->recipe->blocks[b], task->options->seed + b, cause ? NULL : &cause);
        if (tuner)
            tuning->branches[tuning->count++] = (Branch){b, tuner};
    }
    double pictures = task->epochs * MIN(probes->features.rows, LARGEST_EPOCH);
    tuning->steps = (size_t)ceil(pictures / CF_TUNING_BATCH / (1 + FINAL_STEPS));
    tuning->progress = (CfTuningProgress){
        task->options->progress, .total = tuning->count * (tuning->steps + final_steps(tuning))};
    if (tuning->count)
        return NULL;
    return g_strconcat("the network cannot be tuned: ", cause ? cause->message : "none", NULL);
}

/* Each person's mean photo vector, or zero for one who is held out. */
static CfMatrix people_vectors(const Tuning *tuning, int block, const bool *held_out) {
    const CfSamples *photos = &tuning->pairing->photos;
    const CfPart *part = &tuning->pairing->gallery->parts[block];
    CfMatrix people = cf_matrix_new(photos->subject_count, part->projection.inputs);
    for (size_t row = 0; row < photos->features.rows; row++)
        if (!held_out || !held_out[photos->subjects[row]])
            cf_add_scaled(cf_matrix_row(&people, photos->subjects[row]), 1,
                          cf_matrix_row(&photos->features, row) + part->offset, people.columns);
    for (size_t person = 0; person < people.rows; person++)
        cf_normalize(cf_matrix_row(&people, person), people.columns);
    return people;
}

static bool measure_probes(Tuning *tuning, int block, GBytes *weights, GError **error) {
    const CfBranchTask *task = tuning->task;
    int known = cf_recipe_find_branch(task->recipe, tuning->pairing->untrained->name, block);
    CfBranch branch = {.block = block,
                       .mirror = known < 0 ? 0 : task->recipe->branches[known].mirror,
                       .weights = weights};
    return cf_samples_remeasure(&tuning->tuned.probes, task->recipe, &branch,
                                task->options->provider, task->options->progress, error);
}

/* `held_out` is NULL for the run with everyone. Each run reads its own pairs, so that only one
 * network's crops are in memory. */
static bool run_tuner(Tuning *tuning, const Branch *branch, const bool *held_out, GError **error) {
    g_autoptr(GArray) pairs = cf_read_tuning_pairs(&tuning->task->recipe->blocks[branch->block],
                                                   tuning->pairing, held_out, error);
    g_auto(CfMatrix) people = people_vectors(tuning, branch->block, held_out);
    if (pairs && pairs->len)
        cf_tuner_run(branch->tuner,
                     &(CfTuningRun){&g_array_index(pairs, CfTuningPair, 0), pairs->len, &people,
                                    held_out ? tuning->steps : final_steps(tuning),
                                    rate_of(tuning) * (held_out ? 1 : FINAL_RATE),
                                    &tuning->progress});
    return pairs != NULL;
}

/* Tunes each branch, and measures every probe with it. */
static bool tune(Tuning *tuning, const bool *held_out, CfBranchFit *result, GError **error) {
    for (const Branch *branch = tuning->branches; branch < tuning->branches + tuning->count;
         branch++) {
        if (!run_tuner(tuning, branch, held_out, error))
            return false;
        result->weights[branch->block] = cf_tuner_weights(branch->tuner, TUNED_SHARE);
        if (!measure_probes(tuning, branch->block, result->weights[branch->block], error))
            return false;
    }
    return true;
}

/* A branch aims at the photos' vectors, so it has no style, and its mean starts from theirs. */
static bool fit_tuned_parts(const Tuning *tuning, const CfPairing *pairing, CfModality *modality,
                            GError **error) {
    for (int i = 0; i < tuning->count; i++) {
        int block = tuning->branches[i].block;
        CfProjection *projection = &modality->parts[block].projection;
        cf_matrix_clear(&projection->weights);
        cf_matrix_clear(&projection->style);
        cf_matrix_replace(&projection->mean,
                          cf_matrix_copy(&pairing->gallery->parts[block].projection.mean));
        if (!cf_whiten_part(pairing, block, WHITENING_CAUTION, &modality->parts[block], error))
            return false;
    }
    return true;
}

/* The held-out fold's pairs without the branches and with them, under linear steps that the other
 * folds alone have fitted. */
static bool score_held_out(Tuning *tuning, bool whitened, CfPairScores *without, GError **error) {
    const CfFold *fold = &tuning->fold;
    g_auto(CfModality) modality = {0};
    if (!cf_linear_fit_fold(tuning->pairing, fold, whitened, &modality, without,
                            &tuning->fit.untrained_pairs, error))
        return false;
    g_auto(CfPairing) tuned_kept = cf_pairing_of_fold(&tuning->tuned, fold, CF_FOLD_TRAINING);
    g_auto(CfPairing) tuned_held_out = cf_pairing_of_fold(&tuning->tuned, fold, CF_FOLD_HELD_OUT);
    if (!fit_tuned_parts(tuning, &tuned_kept, &modality, error))
        return false;
    cf_pair_scores_add(&tuning->fit.pairs, &tuned_held_out, &modality);
    return true;
}

/* Each tuned block gets its former spread among impostors, times TUNED_WEIGHT. */
static void weigh_tuned_blocks(Tuning *tuning, const CfPairScores *without) {
    for (int i = 0; i < tuning->count; i++) {
        int block = tuning->branches[i].block;
        tuning->fit.modality.parts[block].weight *=
            TUNED_WEIGHT * (float)(cf_pair_scores_spread(without, block) /
                                   cf_pair_scores_spread(&tuning->fit.pairs, block));
    }
}

/* Judged on the networks alone: gradients find traced pairs whatever the branches have learned. */
static bool branches_gain(const Tuning *tuning, const CfLinearFit *linear,
                          const CfPairScores *without) {
    const CfModality *gallery = tuning->pairing->gallery;
    CfScoring candidate = cf_scoring(&tuning->fit.pairs, &tuning->fit.modality, gallery);
    CfScoring baseline = cf_scoring(without, &linear->modality, gallery);
    candidate.shares[CF_GRADIENT_BLOCK] = baseline.shares[CF_GRADIENT_BLOCK] = 0;
    return cf_scoring_gain(&candidate, &baseline, false, 0) > 0;
}

static bool try_branches(Tuning *tuning, const CfLinearFit *linear, bool *gains, GError **error) {
    int folds = cf_pairing_people(tuning->pairing) < CF_FEW_PEOPLE ? 4 : 5;
    tuning->fold = cf_fold_new(&tuning->pairing->probes,
                               (CfFoldPlan){folds, 1, tuning->task->options->seed}, 0);
    tuning->tuned = cf_pairing_copy(tuning->pairing);
    tuning->fit = (CfLinearFit){cf_modality_copy(&linear->modality), linear->whitened, .rounds = 1};
    g_auto(CfBranchFit) trial = {0};
    g_auto(CfPairScores) without = {0};
    if (!tune(tuning, tuning->fold.held_out, &trial, error) ||
        !score_held_out(tuning, linear->whitened, &without, error))
        return false;
    weigh_tuned_blocks(tuning, &without);
    *gains = branches_gain(tuning, linear, &without);
    return true;
}

bool cf_branch_fit(const CfBranchTask *task, CfPairing *pairing, CfLinearFit *fit,
                   CfBranchFit *branches, GError **error) {
    g_auto(Tuning) tuning = {task, pairing};
    *branches = (CfBranchFit){.reason = open_tuners(&tuning)};
    if (branches->reason)
        return true;
    bool gains = false;
    if (!try_branches(&tuning, fit, &gains, error))
        return false;
    if (!gains) {
        branches->reason = g_strdup("held-out people did not gain from it");
        return true;
    }
    if (!tune(&tuning, NULL, branches, error) ||
        !fit_tuned_parts(&tuning, &tuning.tuned, &tuning.fit.modality, error))
        return false;
    cf_linear_fit_clear(fit);
    *fit = tuning.fit;
    tuning.fit = (CfLinearFit){0};
    cf_matrix_replace(&pairing->probes.features, cf_matrix_copy(&tuning.tuned.probes.features));
    return true;
}
