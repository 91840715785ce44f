#include "core/trainer/learn/model_selection.h"

#include "core/trainer/learn/cross_validation.h"
#include "core/trainer/learn/held_out.h"

#include <math.h>

enum { FEWEST_PEOPLE = 4, PEOPLE_PER_FOLD = 10, FEW_ROWS = 512, PEOPLE_FOR_ROUNDS = 60 };

/* Folds are run until `people` have been held out, so a large set costs few more fits. */
typedef struct {
    int most_folds, most_rounds, people;
} Effort;

static const Effort TO_CHOOSE = {4, 5, 500}, TO_CALIBRATE = {4, 1, 200};

/* A supervised method's strangers score more widely the fewer people it was trained on. So where
 * fits are cheap, fewer are held out at a time, given people enough that rounds repeat few pairs.
 */
static const Effort TO_CALIBRATE_CLOSELY = {8, 3, 300};

static CfFoldPlan plan_folds(const CfTraining *training, Effort effort) {
    int people = cf_samples_people(training->samples);
    int folds = CLAMP(people / PEOPLE_PER_FOLD, 2, effort.most_folds);
    int count = MIN((effort.people * folds + people - 1) / people, effort.most_rounds * folds);
    return (CfFoldPlan){folds, people < FEWEST_PEOPLE ? 0 : count, training->options->seed};
}

/* A fold whose training people cannot be trained on, as when it takes a rare modality away, adds no
 * scores and is no failure. */
static bool score_fold(const CfTraining *training, const CfSamples *kept, const CfSamples *held_out,
                       const CfSettings *settings, CfHeldOut *scores, GError **error) {
    if (!cf_check_samples(training->method, kept, NULL))
        return true;
    CfTraining quiet = {training->method, kept, training->recipe, &(CfTrainOptions){0}};
    g_autoptr(CfModel) model = cf_fit_model(&quiet, settings, error);
    if (model)
        cf_held_out_add(scores, model, held_out);
    return model;
}

typedef struct {
    const CfTraining *training;
    CfFoldPlan plan;
    const CfGrid *grid;
    double *totals;   /* each point's summed smooth score; -INFINITY where a fit failed */
    GError **failure; /* keeps the first reason */
} GridSearch;

static bool search_fold(const CfFold *fold, void *context, G_GNUC_UNUSED GError **error) {
    const GridSearch *search = context;
    const CfTraining *training = search->training;
    size_t size = search->grid->size;
    g_auto(CfSamples) kept = cf_fold_samples(fold, CF_FOLD_TRAINING, training->samples);
    g_auto(CfSamples) held_out = cf_fold_samples(fold, CF_FOLD_HELD_OUT, training->samples);
    for (size_t point = 0; point < size; point++) {
        CfSettings settings = cf_grid_point(search->grid, point);
        g_auto(CfHeldOut) scores = {0};
        bool scored = score_fold(training, &kept, &held_out, &settings, &scores,
                                 *search->failure ? NULL : search->failure);
        search->totals[point] += scored ? scores.soft_rank1 : -INFINITY;
        cf_progress(training->options->progress, "cross-validating", fold->index * size + point + 1,
                    search->plan.count * size);
    }
    return true;
}

bool cf_choose_settings(const CfTraining *training, const CfGrid *grid, CfSettings *settings,
                        GError **error) {
    *settings = cf_grid_point(grid, 0);
    if (grid->size == 1)
        return true;
    g_autoptr(GError) failure = NULL;
    g_autofree double *totals = g_new0(double, grid->size);
    GridSearch search = {training, plan_folds(training, TO_CHOOSE), grid, totals, &failure};
    cf_cross_validate(training->samples, search.plan, search_fold, &search, NULL);
    size_t best = 0;
    for (size_t point = 1; point < grid->size; point++)
        best = totals[point] > totals[best] ? point : best;
    *settings = cf_grid_point(grid, best);
    if (totals[best] > 0)
        return true;
    if (failure)
        return cf_fail(error, failure->code, "%s", failure->message);
    return cf_fail(error, CF_ERROR_INVALID,
                   "cross-validation needs at least %d people with two samples each",
                   FEWEST_PEOPLE);
}

typedef struct {
    const CfTraining *training;
    CfFoldPlan plan;
    const CfSettings *settings;
    CfHeldOut *scores;
} Calibration;

static bool calibrate_fold(const CfFold *fold, void *context, G_GNUC_UNUSED GError **error) {
    const Calibration *job = context;
    const CfTraining *training = job->training;
    g_auto(CfSamples) kept = cf_fold_samples(fold, CF_FOLD_TRAINING, training->samples);
    g_auto(CfSamples) held_out = cf_fold_samples(fold, CF_FOLD_HELD_OUT, training->samples);
    score_fold(training, &kept, &held_out, job->settings, job->scores, NULL);
    cf_progress(training->options->progress, "calibrating", fold->index + 1, job->plan.count);
    return true;
}

void cf_calibrate_on_folds(const CfTraining *training, const CfSettings *settings, CfModel *model) {
    bool closely = training->samples->features.rows <= FEW_ROWS && !training->method->takes_bands &&
                   cf_samples_people(training->samples) >= PEOPLE_FOR_ROUNDS;
    CfFoldPlan plan = plan_folds(training, closely ? TO_CALIBRATE_CLOSELY : TO_CALIBRATE);
    g_auto(CfHeldOut) scores = {0};
    cf_cross_validate(training->samples, plan, calibrate_fold,
                      &(Calibration){training, plan, settings, &scores}, NULL);
    for (int a = 0; a < model->modality_count; a++)
        for (int b = a; b < model->modality_count; b++)
            model->calibration[a][b] = model->calibration[b][a] =
                cf_held_out_calibration(&scores, a, b);
    if (scores.searches > 0) {
        cJSON *note = cJSON_AddObjectToObject(model->notes, "held_out");
        cJSON_AddNumberToObject(note, "rank1", scores.rank1 / scores.searches);
        cJSON_AddNumberToObject(note, "people", round(scores.candidates / scores.searches));
    }
}
