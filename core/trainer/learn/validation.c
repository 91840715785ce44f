#include "core/trainer/learn/validation.h"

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

/* How many people appear in `modality`, and how many of them in another one too. */
static int count_people_in(const CfSamples *samples, int modality, int *paired) {
    g_autofree unsigned *seen = g_new0(unsigned, samples->subject_count);
    for (size_t row = 0; row < samples->features.rows; row++)
        seen[samples->subjects[row]] |= 1U << samples->modalities[row];
    int people = *paired = 0;
    for (int subject = 0; subject < samples->subject_count; subject++)
        if (seen[subject] >> modality & 1) {
            people++;
            *paired += seen[subject] != 1U << modality;
        }
    return people;
}

static bool varies(const CfSamples *samples, int modality) {
    const float *first = NULL;
    for (size_t row = 0; row < samples->features.rows; row++) {
        const float *values = cf_matrix_row(&samples->features, row);
        if (samples->modalities[row] != modality)
            continue;
        first = first ? first : values;
        for (size_t i = 0; i < samples->features.columns; i++)
            if (values[i] != first[i])
                return true;
    }
    return false;
}

bool cf_check_samples(const CfMethod *method, const CfSamples *samples, GError **error) {
    int people = cf_samples_people(samples);
    if (people < 2)
        return cf_fail(error, CF_ERROR_INVALID,
                       "training needs at least two people, and the samples show %s",
                       people ? "only one person" : "nobody");
    if (method->needs_two_modalities && samples->modality_count != 2)
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s needs exactly two modalities, and the samples have %d; ldsr, kdsr and "
                       "lda take any number",
                       method->name, samples->modality_count);
    for (int m = 0; m < samples->modality_count; m++) {
        int paired;
        if (count_people_in(samples, m, &paired) < 2)
            return cf_fail(error, CF_ERROR_INVALID, "the modality '%s' needs at least two people",
                           samples->modality_names[m]);
        if (!varies(samples, m))
            return cf_fail(error, CF_ERROR_NUMERIC,
                           "the system is singular: all samples of '%s' are the same",
                           samples->modality_names[m]);
        if (!method->takes_bands && samples->modality_count > 1 && paired < 2)
            return cf_fail(error, CF_ERROR_INVALID,
                           "fewer than two people appear both in '%s' and in another modality; "
                           "give a person the same subject name in each",
                           samples->modality_names[m]);
    }
    return true;
}

CfModel *cf_fit_model(const CfTraining *training, const CfSettings *settings, GError **error) {
    const CfSamples *samples = training->samples;
    g_autoptr(CfProblem) problem = cf_problem_new(samples, training->recipe, settings);
    problem->progress = training->options->progress;
    CfProjection projections[CF_MAX_MODALITIES] = {0};
    bool fitted = training->method->fit(problem, projections, error);

    g_autoptr(CfModel) model = cf_model_new(training->method->name, training->recipe);
    for (int m = 0; m < samples->modality_count; m++) {
        projections[m].inputs = samples->features.columns;
        projections[m].mean = cf_matrix_copy(&problem->means[m]);
        projections[m].renormalize = settings->values[CF_CENTRE];
        cf_model_add_modality(model, samples->modality_names[m], &projections[m]);
    }
    return fitted && cf_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}

typedef struct {
    int folds; /* in a round */
    int count; /* to run, over all rounds */
} Plan;

static Plan plan_folds(const CfSamples *samples, Effort effort) {
    int people = cf_samples_people(samples);
    int folds = CLAMP(people / PEOPLE_PER_FOLD, 2, effort.most_folds);
    int count = MIN((effort.people * folds + people - 1) / people, effort.most_rounds * folds);
    return (Plan){folds, people < FEWEST_PEOPLE ? 0 : count};
}

typedef struct {
    CfSamples kept, held_out;
} Fold;

static void fold_clear(Fold *fold) {
    cf_samples_clear(&fold->kept);
    cf_samples_clear(&fold->held_out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fold, fold_clear)

static Fold take_fold(const CfTraining *training, Plan plan, int index) {
    const CfSamples *samples = training->samples;
    g_autofree int *labels =
        cf_split_into_folds(samples, plan.folds, training->options->seed + index / plan.folds);
    return (Fold){cf_samples_without(samples, labels, index % plan.folds),
                  cf_samples_with(samples, labels, index % plan.folds)};
}

/* A fold whose kept people cannot be trained on, as when it takes a rare modality away, adds no
 * scores and is no failure. */
static bool score_fold(const CfTraining *training, const Fold *fold, const CfSettings *settings,
                       CfHeldOut *scores, GError **error) {
    if (!cf_check_samples(training->method, &fold->kept, NULL))
        return true;
    CfTraining quiet = {training->method, &fold->kept, training->recipe, &(CfTrainOptions){0}};
    g_autoptr(CfModel) model = cf_fit_model(&quiet, settings, error);
    if (model)
        cf_held_out_add(scores, model, &fold->held_out);
    return model;
}

/* Each point's summed smooth score, which is -INFINITY where a fit failed. `failure` keeps the
 * first reason. */
static double *score_grid(const CfTraining *training, const CfGrid *grid, GError **failure) {
    Plan plan = plan_folds(training->samples, TO_CHOOSE);
    double *totals = g_new0(double, grid->size);
    for (int index = 0; index < plan.count; index++) {
        g_auto(Fold) fold = take_fold(training, plan, index);
        for (size_t point = 0; point < grid->size; point++) {
            CfSettings settings = cf_grid_point(grid, point);
            g_auto(CfHeldOut) scores = {0};
            bool scored =
                score_fold(training, &fold, &settings, &scores, *failure ? NULL : failure);
            totals[point] += scored ? scores.smoothness : -INFINITY;
            cf_progress(training->options->progress, "cross-validating",
                        index * grid->size + point + 1, plan.count * grid->size);
        }
    }
    return totals;
}

bool cf_choose_settings(const CfTraining *training, const CfGrid *grid, CfSettings *settings,
                        GError **error) {
    *settings = cf_grid_point(grid, 0);
    if (grid->size == 1)
        return true;
    g_autoptr(GError) failure = NULL;
    g_autofree double *totals = score_grid(training, grid, &failure);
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

void cf_calibrate_on_folds(const CfTraining *training, const CfSettings *settings, CfModel *model) {
    bool closely = training->samples->features.rows <= FEW_ROWS && !training->method->takes_bands &&
                   cf_samples_people(training->samples) >= PEOPLE_FOR_ROUNDS;
    Plan plan = plan_folds(training->samples, closely ? TO_CALIBRATE_CLOSELY : TO_CALIBRATE);
    g_auto(CfHeldOut) scores = {0};
    for (int index = 0; index < plan.count; index++) {
        g_auto(Fold) fold = take_fold(training, plan, index);
        score_fold(training, &fold, settings, &scores, NULL);
        cf_progress(training->options->progress, "calibrating", index + 1, plan.count);
    }
    cf_held_out_calibrate(&scores, model);
    if (scores.searches > 0) {
        cJSON *note = cJSON_AddObjectToObject(model->notes, "held_out");
        cJSON_AddNumberToObject(note, "rank1", scores.firsts / scores.searches);
        cJSON_AddNumberToObject(note, "people", round(scores.candidates / scores.searches));
    }
}
