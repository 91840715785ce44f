#include "core/cli/eval.h"
#include "core/base/file.h"
#include "core/cli/terminal.h"
#include "core/eval/report.h"

#include <errno.h>
#include <unistd.h>

/* What /identify asks for unless it is told otherwise. */
static const double DEFAULT_FALSE_ALARMS = 0.01;

static struct {
    char *classifier, *ranks, *false_matches, *false_alarms, *report, *scores;
    gboolean json;
    int mistakes;
} chosen = {.mistakes = 6};

static const GOptionEntry OPTIONS[] = {
    TEXT_OPTION("classifier", &chosen.classifier, "NAME",
                "cosine (default), or sparse representation: sparse"),
    TEXT_OPTION("ranks", &chosen.ranks, "A,B", "Ranks besides the first (default: 5,10)"),
    TEXT_OPTION("false-match-rates", &chosen.false_matches, "A,B",
                "For verification (default: 1%,0.1%)"),
    TEXT_OPTION("false-alarm-rates", &chosen.false_alarms, "A,B",
                "For open-set search (default: 10%,1%)"),
    FLAG_OPTION("json", &chosen.json, "Print JSON instead of the table"),
    TEXT_OPTION("report", &chosen.report, "FILE", "Write an HTML report"),
    INT_OPTION("mistakes", &chosen.mistakes, "Mistakes whose faces the report shows (default: 6)"),
    TEXT_OPTION("scores", &chosen.scores, "FILE", "Write every score as CSV"),
    {0}};

static void add_figure(CfExperiment *experiment, CfFigureKind kind, double at) {
    CfFigure figure = cf_figure(kind, at);
    for (unsigned i = 0; i < experiment->figures->len; i++)
        if (g_str_equal(g_array_index(experiment->figures, CfFigure, i).key, figure.key))
            return;
    g_array_append_val(experiment->figures, figure);
}

static bool add_figures(CfExperiment *experiment, CfFigureKind kind, const char *option,
                        const char *list, const char *usual, GError **error) {
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(double));
    if (!read_numbers(option, list ? list : usual, kind == CF_FIGURE_RANK ? 1e9 : 1, numbers,
                      error))
        return false;
    for (unsigned i = 0; i < numbers->len; i++)
        add_figure(experiment, kind, g_array_index(numbers, double, i));
    return true;
}

static bool choose_figures(CfExperiment *experiment, const Field *field, GError **error) {
    add_figure(experiment, CF_FIGURE_RANK, 1);
    if (!add_figures(experiment, CF_FIGURE_RANK, "--ranks", chosen.ranks, "5,10", error))
        return false;
    add_figure(experiment, CF_FIGURE_AUC, 0);
    add_figure(experiment, CF_FIGURE_EER, 0);
    if (!add_figures(experiment, CF_FIGURE_VERIFIED, "--false-match-rates", chosen.false_matches,
                     "0.01,0.001", error) ||
        !add_figures(experiment, CF_FIGURE_FOUND, "--false-alarm-rates", chosen.false_alarms,
                     "0.1,0.01", error))
        return false;
    if (field->models->len && experiment->classifier == CF_CLASSIFIER_COSINE) {
        add_figure(experiment, CF_FIGURE_MODEL_FOUND, DEFAULT_FALSE_ALARMS);
        add_figure(experiment, CF_FIGURE_MODEL_FALSE_ALARMS, DEFAULT_FALSE_ALARMS);
    }
    return true;
}

static bool choose_classifier(CfExperiment *experiment, GError **error) {
    if (!chosen.classifier || g_ascii_strcasecmp(chosen.classifier, "cosine") == 0)
        return true;
    experiment->classifier = CF_CLASSIFIER_SPARSE;
    return g_ascii_strcasecmp(chosen.classifier, "sparse") == 0 ||
           g_ascii_strcasecmp(chosen.classifier, "src") == 0 ||
           cf_fail(error, CF_ERROR_INVALID, "--classifier is cosine or sparse, not %s",
                   chosen.classifier);
}

static bool check_outputs(char **models, GError **error) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    list_test_data(inputs);
    for (; *models; models++)
        g_ptr_array_add(inputs, *models);
    g_ptr_array_add(inputs, NULL);
    if (chosen.mistakes < 0 || chosen.mistakes > CF_MAX_MISTAKES)
        return cf_fail(error, CF_ERROR_INVALID, "--mistakes is from 0 to %d", CF_MAX_MISTAKES);
    if (chosen.report && g_strcmp0(chosen.report, chosen.scores) == 0)
        return cf_fail(error, CF_ERROR_INVALID, "--report and --scores name the same file");
    return check_output(chosen.report, (const char *const *)inputs->pdata, error) &&
           check_output(chosen.scores, (const char *const *)inputs->pdata, error);
}

/* The scores may be larger than memory, so they stream into a file that is renamed when whole. */
static GArray *run_with_scores(CfExperiment *experiment, GError **error) {
    g_autofree char *temporary = NULL;
    experiment->scores = open_beside(chosen.scores, &temporary, error);
    if (!experiment->scores)
        return NULL;
    g_autoptr(GArray) results = cf_experiment_run(experiment, error);
    bool written = !ferror(experiment->scores);
    written &= fclose(experiment->scores) == 0;
    if (results && written && rename(temporary, chosen.scores) == 0)
        return g_steal_pointer(&results);
    if (results)
        cf_set_error(error, CF_ERROR_IO, "cannot write %s: %s", chosen.scores, g_strerror(errno));
    unlink(temporary);
    return NULL;
}

static bool present(const CfExperiment *experiment, const GArray *results, GError **error) {
    if (chosen.json) {
        g_autoptr(cJSON) json = cf_report_json(experiment, results);
        print_json(json);
    } else {
        print_results(experiment, results);
    }
    if (!chosen.report)
        return true;
    g_autoptr(GString) page = cf_report_html(experiment, results, chosen.mistakes);
    return cf_file_write(chosen.report, page->str, page->len, error);
}

static bool run(char **models, GError **error) {
    g_auto(Field) field = {0};
    if (!field_open(&field, models, error) || !check_outputs(models, error))
        return false;
    g_autoptr(GArray) portions = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) figures = g_array_new(false, false, sizeof(CfFigure));
    CfExperiment experiment = {.contenders = field.contenders,
                               .portions = portions,
                               .figures = figures,
                               .progress = &terminal_progress};
    if (!choose_classifier(&experiment, error) || !choose_figures(&experiment, &field, error))
        return false;
    g_autoptr(CfDataset) dataset = open_test_data(&field, &experiment, error);
    experiment.dataset = dataset;
    if (!dataset || !field_measure(&field, dataset, error))
        return false;
    g_autoptr(GArray) results =
        chosen.scores ? run_with_scores(&experiment, error) : cf_experiment_run(&experiment, error);
    return results && present(&experiment, results, error);
}

const Command eval_command = {
    .name = "eval",
    .arguments = "[MODEL...]",
    .summary = "Measure and compare the accuracy of models and methods.",
    .details = "MODEL is a file, `built-in` or `basic`. A SET is a manifest or a folder.\n\n"
               "Examples:\n"
               "  crossface eval site.model built-in --gallery photos.csv --probe sketches.csv\n"
               "  crossface eval --method ldsr,kdsr,cca --data pairs.csv --report methods.html\n"
               "  crossface eval --method rtpp,npe --data faces/ --split within-person\n",
    .options = {data_options, field_options, OPTIONS, training_options, network_options},
    .most_arguments = UINT_MAX,
    .run = run};
