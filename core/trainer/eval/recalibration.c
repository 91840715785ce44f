#include "core/trainer/eval/recalibration.h"
#include "core/runtime/model/decision.h"
#include "core/trainer/learn/cross_validation.h"
#include "core/trainer/learn/held_out.h"

/* cf_held_out_add() looks at a bounded number of rows and people, so large sets go in by parts. */
enum { ROWS_IN_A_PART = 900, PEOPLE_IN_A_PART = 512 };

static bool renumber(const CfModel *model, CfSamples *samples, GError **error) {
    int numbers[CF_MAX_MODALITIES] = {0};
    for (int m = 0; m < samples->modality_count; m++)
        if ((numbers[m] = cf_model_modality(model, samples->modality_names[m], error)) < 0)
            return false;
    for (size_t row = 0; row < samples->features.rows; row++)
        samples->modalities[row] = numbers[samples->modalities[row]];
    samples->modality_count = model->modality_count;
    for (int m = 0; m < model->modality_count; m++)
        g_strlcpy(samples->modality_names[m], model->modalities[m].name, CF_NAME_SIZE);
    return true;
}

typedef struct {
    const CfModel *model;
    const CfSamples *samples;
    CfHeldOut *scores;
} Scoring;

static bool score_part(const CfFold *fold, void *context, G_GNUC_UNUSED GError **error) {
    const Scoring *job = context;
    g_auto(CfSamples) part = cf_fold_samples(fold, CF_FOLD_HELD_OUT, job->samples);
    cf_held_out_add(job->scores, job->model, &part);
    return true;
}

static void gather_scores(CfHeldOut *held_out, const CfModel *model, const CfSamples *samples) {
    size_t most = 0;
    for (int m = 0; m < samples->modality_count; m++)
        most = MAX(most, cf_samples_in_modality(samples, m));
    size_t people = cf_samples_people(samples);
    size_t wanted = MAX(most / ROWS_IN_A_PART, people / PEOPLE_IN_A_PART) + 1;
    int parts = (int)MIN(wanted, MAX(people / CF_RECALIBRATION_LEAST_PEOPLE, 1));
    cf_cross_validate(samples, (CfFoldPlan){parts, parts}, score_part,
                      &(Scoring){model, samples, held_out}, NULL);
}

static double threshold_of(const CfModel *model, int a, int b) {
    return cf_pair_threshold(model, a, b, 0.001);
}

static CfRecalibration adopt(CfModel *model, CfCalibration fit, const CfSamples *samples, int a,
                             int b) {
    int people[] = {cf_samples_people_in(samples, a), cf_samples_people_in(samples, b)};
    CfRecalibration pair = {.a = a,
                            .b = b,
                            .people = MIN(people[0], people[1]),
                            .impostors = fit.pairs,
                            .threshold_before = threshold_of(model, a, b)};
    pair.fitted = pair.people >= CF_RECALIBRATION_LEAST_PEOPLE &&
                  pair.impostors >= CF_RECALIBRATION_LEAST_PAIRS;
    if (pair.fitted) {
        model->calibration[a][b] = model->calibration[b][a] = fit;
        pair.least_rate = 3 / pair.impostors;
    }
    pair.threshold_after = threshold_of(model, a, b);
    return pair;
}

GArray *cf_recalibrate(CfModel *model, CfSamples *samples, GError **error) {
    if (!renumber(model, samples, error))
        return NULL;
    g_auto(CfHeldOut) held_out = {0};
    gather_scores(&held_out, model, samples);

    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(CfRecalibration));
    bool fitted = false;
    for (int a = 0; a < model->modality_count; a++)
        for (int b = a; b < model->modality_count; b++) {
            CfRecalibration pair =
                adopt(model, cf_held_out_calibration(&held_out, a, b), samples, a, b);
            fitted |= pair.fitted;
            g_array_append_val(pairs, pair);
        }
    if (!fitted)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "%zu usable pictures of %d people are too few: a pair of modalities "
                            "needs %d people, and %d pairs of different people's pictures",
                            samples->features.rows, cf_samples_people(samples),
                            CF_RECALIBRATION_LEAST_PEOPLE, CF_RECALIBRATION_LEAST_PAIRS);
    return g_steal_pointer(&pairs);
}
