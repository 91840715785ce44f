#include "core/eval/experiment.h"
#include "core/eval/score_file.h"

static CfModel *train(const CfExperiment *experiment, const uint8_t *roles, CfResult *result,
                      GError **error) {
    const CfContender *contender = result->contender;
    size_t count = experiment->dataset->items->len;
    g_autofree bool *chosen = g_new(bool, count);
    for (size_t i = 0; i < count; i++)
        chosen[i] = roles[i] & CF_ROLE_TRAIN;
    g_auto(CfSamples) samples =
        cf_features_samples(contender->features, experiment->dataset, chosen);
    if (result->runs == 0)
        result->counts.train_people = cf_samples_people(&samples);
    return cf_train(&samples, &contender->features->recipe, &contender->training, error);
}

static bool run_once(const CfExperiment *experiment, CfResult *result, GError **error) {
    const CfContender *contender = result->contender;
    g_autofree uint8_t *roles = cf_protocol_roles(&experiment->protocol, experiment->dataset,
                                                  result->runs, result->portion);
    g_autoptr(CfModel) trained = contender->model ? NULL : train(experiment, roles, result, error);
    g_auto(CfTrial) trial = {.dataset = experiment->dataset,
                             .model = contender->model ? contender->model : trained,
                             .classifier = experiment->classifier};
    if (!trial.model || !cf_trial_run(&trial, contender->features, roles, error))
        return false;
    cf_result_add(result, experiment->figures, &trial);
    g_autofree char *name = cf_result_name(experiment, result);
    if (experiment->scores)
        cf_score_file_add(experiment->scores, &trial, name, result->runs);
    return true;
}

/* With given parts, only the choice of training people is random. */
static int runs_for(const CfExperiment *experiment, const CfResult *result) {
    bool random = experiment->protocol.kind != CF_PROTOCOL_GIVEN || result->portion < 1;
    return random ? experiment->protocol.repeats : 1;
}

static void clear_result(void *result) {
    g_free(((CfResult *)result)->estimates);
}

static GArray *plan_results(const CfExperiment *experiment) {
    GArray *results = g_array_new(false, false, sizeof(CfResult));
    g_array_set_clear_func(results, clear_result);
    for (unsigned i = 0; i < experiment->contenders->len; i++) {
        CfResult result = {.contender = &g_array_index(experiment->contenders, CfContender, i)};
        bool fixed = result.contender->model;
        for (unsigned k = 0; k < (fixed ? 1 : experiment->portions->len); k++) {
            result.portion = fixed ? 1 : g_array_index(experiment->portions, double, k);
            g_array_append_val(results, result);
        }
    }
    return results;
}

GArray *cf_experiment_run(const CfExperiment *experiment, GError **error) {
    g_autoptr(GArray) results = plan_results(experiment);
    size_t done = 0, total = 0;
    for (unsigned i = 0; i < results->len; i++)
        total += runs_for(experiment, &g_array_index(results, CfResult, i));
    if (experiment->scores)
        cf_score_file_start(experiment->scores);
    for (unsigned i = 0; i < results->len; i++) {
        CfResult *result = &g_array_index(results, CfResult, i);
        while (result->runs < runs_for(experiment, result)) {
            if (!run_once(experiment, result, error)) {
                g_autofree char *name = cf_result_name(experiment, result);
                g_prefix_error(error, "%s: ", name);
                return NULL;
            }
            cf_progress(experiment->progress, "evaluating", ++done, total);
        }
    }
    return g_steal_pointer(&results);
}

char *cf_result_name(const CfExperiment *experiment, const CfResult *result) {
    const CfContender *contender = result->contender;
    if (contender->model || (experiment->portions->len == 1 && result->portion == 1))
        return g_utf8_make_valid(contender->name, -1);
    return g_strdup_printf("%s at %g%%", contender->name, 100 * result->portion);
}

static void describe_split(const CfProtocol *protocol, GString *text) {
    if (protocol->kind == CF_PROTOCOL_GIVEN)
        return;
    bool within = protocol->kind == CF_PROTOCOL_WITHIN_PERSON;
    g_string_append_printf(
        text, "%d random split%s %s person, with %g%% of %s set aside to %s. ", protocol->repeats,
        protocol->repeats == 1 ? "" : "s", within ? "within" : "by", 100 * protocol->train_share,
        within ? "each one's pictures" : "the people", within ? "train and enrol" : "train");
}

char *cf_experiment_describe(const CfExperiment *experiment, const CfResult *result) {
    const CfCounts *counts = &result->counts;
    GString *text = g_string_new(NULL);
    describe_split(&experiment->protocol, text);
    g_string_append_printf(text, "%zu probes", counts->probes);
    if (counts->strangers)
        g_string_append_printf(text, " (%zu of strangers)", counts->strangers);
    g_string_append_printf(text, " against %zu subjects with %zu templates, by %s.",
                           counts->subjects, counts->templates,
                           experiment->classifier == CF_CLASSIFIER_SPARSE ? "sparse representation"
                                                                          : "cosine");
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
