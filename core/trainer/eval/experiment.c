#include "core/trainer/eval/experiment.h"
#include "core/trainer/data/remeasure.h"
#include "core/trainer/eval/decisions.h"
#include "core/trainer/eval/score_file.h"

typedef struct {
    const CfExperiment *experiment;
    int modalities[CF_MAX_MODALITIES], modality_count; /* of the probes */
    size_t done, total;
} Plan;

static void find_probe_modalities(Plan *plan) {
    const CfDataset *dataset = plan->experiment->dataset;
    g_autofree uint8_t *roles = cf_protocol_roles(&plan->experiment->protocol, dataset, 0, 1);
    bool searches[CF_MAX_MODALITIES] = {false};
    for (size_t i = 0; i < dataset->items->len; i++)
        searches[cf_dataset_item(dataset, i)->modality] |= (roles[i] & CF_ROLE_PROBE) != 0;
    for (int modality = 0; modality < CF_MAX_MODALITIES; modality++)
        if (searches[modality])
            plan->modalities[plan->modality_count++] = modality;
}

static unsigned portion_count(const CfExperiment *experiment, const CfSystem *system) {
    return system->model ? 1 : experiment->portions->len;
}

/* With given parts, only the choice of training people is random. */
static int runs_for(const CfExperiment *experiment, const CfResult *result) {
    bool random = experiment->protocol.kind != CF_PROTOCOL_GIVEN || result->portion < 1;
    return random ? experiment->protocol.repeats : 1;
}

static void plan_results(Plan *plan, const CfSystem *system, GArray *results) {
    const CfExperiment *experiment = plan->experiment;
    g_autofree CfResult *result = g_new0(CfResult, 1);
    result->system = system;
    for (int m = 0; m < plan->modality_count; m++)
        for (unsigned k = 0; k < portion_count(experiment, system); k++) {
            if (plan->modality_count > 1)
                result->modality = experiment->dataset->modalities->pdata[plan->modalities[m]];
            result->portion = system->model ? 1 : g_array_index(experiment->portions, double, k);
            g_array_append_vals(results, result, 1);
            plan->total += runs_for(experiment, result);
        }
}

static bool *with_roles(const CfDataset *dataset, const uint8_t *roles, int wanted) {
    bool *chosen = g_new(bool, dataset->items->len);
    for (size_t i = 0; i < dataset->items->len; i++)
        chosen[i] = roles[i] & wanted;
    return chosen;
}

static CfModel *train(const CfDataset *dataset, const CfSystem *system, const uint8_t *roles,
                      size_t *people, GError **error) {
    g_autofree bool *chosen = with_roles(dataset, roles, CF_ROLE_TRAIN);
    g_auto(CfSamples) samples = cf_features_samples(system->features, dataset, chosen);
    *people = cf_samples_people(&samples);
    return cf_train(&samples, &system->features->recipe, &system->training, error);
}

static bool test(const CfExperiment *experiment, const CfModel *model, const CfFeatures *features,
                 const uint8_t *roles, int modality, CfResult *result, GError **error) {
    g_auto(CfTrial) trial = {.dataset = experiment->dataset,
                             .model = model,
                             .probe_modality = modality,
                             .classifier = experiment->classifier};

    if (!cf_trial_run(&trial, features, roles, error))
        return false;
    if (trial.classifier == CF_CLASSIFIER_COSINE &&
        (result->system->model || experiment->group_column)) {
        trial.searches = cf_decisions_search(&trial, SIZE_MAX, NULL);
        result->breakdown = result->breakdown ? result->breakdown : cf_breakdown_new();
        cf_breakdown_add(result->breakdown, experiment->figures, experiment->group_column, &trial);
    }
    cf_result_add(result, experiment->figures, &trial);
    g_autofree char *name = cf_result_name(experiment, result);
    if (experiment->scores)
        cf_score_file_add(experiment->scores, &trial, name, result->runs);
    return true;
}

/* Tuning has changed one block of the probes' features, and nothing else. */
static bool remeasure(const CfExperiment *experiment, const CfSystem *system, const uint8_t *roles,
                      CfFeatures *tuned, GError **error) {
    const CfDataset *dataset = experiment->dataset;
    g_autofree bool *tested = with_roles(dataset, roles, CF_ROLE_GALLERY | CF_ROLE_PROBE);
    return cf_features_remeasure(system->features, dataset, tested, tuned,
                                 system->training.provider, experiment->progress, error);
}

/* Trains once for `first` and the other results that differ only in the probes' modality. */
static bool run_once(Plan *plan, CfResult *first, GError **error) {
    const CfExperiment *experiment = plan->experiment;
    const CfSystem *system = first->system;
    g_autofree uint8_t *roles =
        cf_protocol_roles(&experiment->protocol, experiment->dataset, first->runs, first->portion);
    size_t people = 0;
    g_autoptr(CfModel) trained =
        system->model ? NULL : train(experiment->dataset, system, roles, &people, error);
    const CfModel *model = system->model ? system->model : trained;
    g_auto(CfFeatures) tuned = {0};
    const CfFeatures *features = system->features;
    if (trained && cf_recipe_is_tuned(&trained->recipe)) {
        tuned.recipe = trained->recipe;
        features = &tuned;
        if (!remeasure(experiment, system, roles, &tuned, error))
            return false;
    }
    for (int m = 0; model && m < plan->modality_count; m++) {
        CfResult *result = first + m * portion_count(experiment, system);
        result->counts.train_people = people;
        if (!test(experiment, model, features, roles, plan->modalities[m], result, error))
            return false;
        cf_progress(experiment->progress, "evaluating", ++plan->done, plan->total);
    }
    return model;
}

static void clear_result(void *result) {
    g_free(((CfResult *)result)->estimates);
    g_clear_pointer(&((CfResult *)result)->breakdown, g_array_unref);
}

GArray *cf_experiment_run(const CfExperiment *experiment, GError **error) {
    Plan plan = {.experiment = experiment};
    find_probe_modalities(&plan);
    if (plan.modality_count == 0)
        return cf_fail_null(
            error, CF_ERROR_INVALID,
            "no picture is left to search with; a split needs several pictures of a person");
    g_autoptr(GArray) results = g_array_new(false, false, sizeof(CfResult));
    g_array_set_clear_func(results, clear_result);
    for (unsigned i = 0; i < experiment->systems->len; i++)
        plan_results(&plan, &g_array_index(experiment->systems, CfSystem, i), results);
    if (experiment->scores)
        cf_score_file_start(experiment->scores);
    for (unsigned i = 0; i < results->len; i++) {
        CfResult *result = &g_array_index(results, CfResult, i);
        while (result->runs < runs_for(experiment, result))
            if (!run_once(&plan, result, error)) {
                g_autofree char *name = cf_result_name(experiment, result);
                g_prefix_error(error, "%s: ", name);
                return NULL;
            }
    }
    return g_steal_pointer(&results);
}

char *cf_series_name(const CfResult *result) {
    return g_strjoin(", ", result->system->name, result->modality, NULL);
}

char *cf_result_name(const CfExperiment *experiment, const CfResult *result) {
    g_autofree char *series = cf_series_name(result);
    if (result->system->model || (experiment->portions->len == 1 && result->portion == 1))
        return g_steal_pointer(&series);
    return g_strdup_printf("%s at %g%%", series, 100 * result->portion);
}

bool cf_result_ends_series(const GArray *results, unsigned index) {
    const CfResult *result = &g_array_index(results, CfResult, index);
    return index + 1 == results->len || result[1].system != result->system ||
           result[1].modality != result->modality;
}

static void describe_split(const CfProtocol *protocol, GString *text) {
    bool within = protocol->kind == CF_PROTOCOL_WITHIN_PERSON;
    const char *plural = protocol->repeats == 1 ? "" : "s";
    if (protocol->train_share == 0)
        g_string_append_printf(text, "%d random choice%s of one picture a person to enrol. ",
                               protocol->repeats, plural);
    else
        g_string_append_printf(text, "%d random split%s, in which %g%% of %s. ", protocol->repeats,
                               plural, 100 * protocol->train_share,
                               within ? "each person's pictures train and are enrolled"
                                      : "the people train");
}

char *cf_experiment_describe(const CfExperiment *experiment, const GArray *results) {
    const CfResult *first = &g_array_index(results, CfResult, 0);
    GString *text = g_string_new(NULL);
    if (experiment->protocol.kind != CF_PROTOCOL_GIVEN)
        describe_split(&experiment->protocol, text);
    size_t probes = 0, strangers = 0;
    for (unsigned i = 0; i < results->len && first[i].system == first->system; i++)
        if (cf_result_ends_series(results, i)) {
            probes += first[i].counts.probes;
            strangers += first[i].counts.strangers;
        }
    g_string_append_printf(text, "%zu probes", probes);
    if (strangers)
        g_string_append_printf(text, " (%zu of strangers)", strangers);
    g_string_append_printf(text, " against %zu subjects with %zu templates, by %s.",
                           first->counts.subjects, first->counts.templates,
                           experiment->classifier == CF_CLASSIFIER_SPARSE ? "sparse representation"
                                                                          : "cosine");
    if (experiment->traced)
        g_string_append(text,
                        " The pairs are traced: each probe repeats the pose and outline of "
                        "its enrolled picture, so other photos will be found far less often.");
    return g_string_free(text, false);
}

bool cf_results_support(const GArray *results, unsigned figure) {
    for (unsigned i = 0; i < results->len; i++)
        if (g_array_index(results, CfResult, i).estimates[figure].mean.supported)
            return true;
    return false;
}

char *cf_experiment_unsupported(const CfExperiment *experiment, const GArray *results) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < experiment->figures->len; i++)
        if (!cf_results_support(results, i))
            g_string_append_printf(text, "%s%s", text->len ? "; " : "Unsupported throughout: ",
                                   g_array_index(experiment->figures, CfFigure, i).label);
    return g_string_free(g_string_append(text, text->len ? "." : ""), false);
}
