#include "core/trainer/calibrate/recalibration.h"

#include "core/runtime/model/built_in.h"
#include "core/runtime/model/layout.h"
#include "core/runtime/recogniser/decision.h"
#include "core/trainer/calibrate/statistics.h"
#include "core/trainer/learn/cross_validation.h"
#include "core/trainer/learn/describe.h"
#include "core/trainer/learn/held_out.h"

/* cf_held_out_add() looks at a bounded number of rows and people, so large sets go in by parts. */
enum { ROWS_IN_A_PART = 900, PEOPLE_IN_A_PART = 512 };

bool cf_samples_renumber(const CfModel *model, CfSamples *samples, GError **error) {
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
    CfModel *model;
    const CfSamples *samples;
    const bool *raw; /* the blocks to measure, or NULL */
    CfHeldOut *scores;
} Scoring;

/* People whom a mean or a direction was measured on would seem less alike than new ones are. */
static bool score_part(const CfFold *fold, void *context, GError **error) {
    const Scoring *job = context;
    if (job->raw) {
        g_auto(CfSamples) others = cf_fold_samples(fold, CF_FOLD_TRAINING, job->samples);
        if (!cf_measure_blocks(job->model, job->raw, &others, error))
            return false;
    }
    g_auto(CfSamples) part = cf_fold_samples(fold, CF_FOLD_HELD_OUT, job->samples);
    cf_held_out_add(job->scores, job->model, &part);
    return true;
}

static bool gather_scores(Scoring job, GError **error) {
    size_t most = 0;
    for (int m = 0; m < job.samples->modality_count; m++)
        most = MAX(most, cf_samples_in_modality(job.samples, m));
    size_t people = cf_samples_people(job.samples);
    size_t wanted = MAX(most / ROWS_IN_A_PART, people / PEOPLE_IN_A_PART) + 1;
    int parts = (int)MIN(wanted, MAX(people / CF_RECALIBRATION_LEAST_PEOPLE, 1));
    parts = MAX(parts, job.raw ? 2 : 1);
    return cf_cross_validate(job.samples, (CfFoldPlan){parts, parts}, score_part, &job, error);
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

static GArray *adopt_all(CfModel *model, CfHeldOut *held_out, const CfSamples *samples,
                         GError **error) {
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(CfRecalibration));
    bool fitted = false;
    for (int a = 0; a < model->modality_count; a++)
        for (int b = a; b < model->modality_count; b++) {
            CfRecalibration pair =
                adopt(model, cf_held_out_calibration(held_out, a, b), samples, a, b);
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

bool cf_lacks_drift_axes(const CfModel *model) {
    bool lacks = false;
    for (int b = 0; !model->recipe.band_count && b < model->recipe.block_count; b++) {
        const CfFeature *block = &model->recipe.blocks[b];
        lacks |= block->kind == CF_FEATURE_NETWORK &&
                 (!model->drift_axes.rows || !cf_built_in_block_name(block));
    }
    return lacks;
}

static bool measure_axes(CfModel *model, const CfSamples *samples,
                         const CfRecalibrationOptions *options, GError **error) {
    int people = cf_samples_people_in(samples, cf_model_gallery_modality(model));
    if (!cf_lacks_drift_axes(model) || people < CF_LEAST_PEOPLE_FOR_DRIFT)
        return true;
    g_auto(CfMatrix) means = {0};
    if (!cf_measure_drift(model, samples, options->provider, options->progress, &means, error))
        return false;
    cf_drift_set_axes(model, &means);
    return true;
}

GArray *cf_recalibrate(CfModel *model, CfSamples *samples, const CfRecalibrationOptions *options,
                       GError **error) {
    bool raw[CF_MAX_BLOCKS] = {false}, centres = false;
    for (int b = 0; options->may_change_id && b < model->recipe.block_count; b++)
        centres |= raw[b] = cf_model_block_is_raw(model, b);
    g_auto(CfHeldOut) held_out = {0};
    if (!cf_samples_renumber(model, samples, error) ||
        !gather_scores((Scoring){model, samples, centres ? raw : NULL, &held_out}, error))
        return NULL;
    g_autoptr(GArray) pairs = adopt_all(model, &held_out, samples, error);
    bool done = pairs &&
                (!centres ||
                 (cf_measure_blocks(model, raw, samples, error) && cf_model_seal(model, error))) &&
                measure_axes(model, samples, options, error) &&
                cf_describe_modalities(model, samples, error);
    return done ? g_steal_pointer(&pairs) : NULL;
}
