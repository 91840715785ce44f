#include "core/cli/eval_data.h"
#include "core/cli/eval_table.h"
#include "core/cli/options.h"
#include "core/cli/output.h"
#include "core/cli/provenance.h"
#include "core/cli/terminal.h"
#include "core/runtime/base/file.h"
#include "core/trainer/eval/report.h"
#include "core/trainer/eval/traced.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* What /identify asks for unless it is told otherwise. */
static const double DEFAULT_FALSE_ALARMS = 0.01;

static struct {
    char *classifier, *ranks, *false_matches, *false_alarms, *report, *scores, *by;
    gboolean json;
    int mistakes;
} chosen = {.mistakes = 6};

static const GOptionEntry OPTIONS[] = {
    TEXT_OPTION("classifier", &chosen.classifier, "NAME",
                "cosine (default), or sparse representation: sparse"),
    TEXT_OPTION("ranks", &chosen.ranks, "A,B", "Ranks besides the first (default: 5,10,20,50)"),
    TEXT_OPTION("false-match-rates", &chosen.false_matches, "A,B",
                "For verification (default: 1%,0.1%)"),
    TEXT_OPTION("false-alarm-rates", &chosen.false_alarms, "A,B",
                "For open-set search (default: 10%,1%)"),
    TEXT_OPTION("by", &chosen.by, "COLUMN", "Split the errors by this column of the manifests"),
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

static bool choose_figures(CfExperiment *experiment, const Systems *systems, GError **error) {
    add_figure(experiment, CF_FIGURE_RANK, 1);
    if (!add_figures(experiment, CF_FIGURE_RANK, "--ranks", chosen.ranks, "5,10,20,50", error))
        return false;
    add_figure(experiment, CF_FIGURE_AUC, 0);
    add_figure(experiment, CF_FIGURE_EER, 0);
    if (!add_figures(experiment, CF_FIGURE_VERIFIED, "--false-match-rates", chosen.false_matches,
                     "0.01,0.001", error) ||
        !add_figures(experiment, CF_FIGURE_FOUND, "--false-alarm-rates", chosen.false_alarms,
                     "0.1,0.01", error))
        return false;
    if (systems->models->len && experiment->classifier == CF_CLASSIFIER_COSINE) {
        add_figure(experiment, CF_FIGURE_MODEL_FOUND, DEFAULT_FALSE_ALARMS);
        add_figure(experiment, CF_FIGURE_MODEL_FALSE_ALARMS, DEFAULT_FALSE_ALARMS);
    }
    return true;
}

static bool choose_classifier(CfExperiment *experiment, GError **error) {
    if (!chosen.classifier || g_ascii_strcasecmp(chosen.classifier, "cosine") == 0)
        return true;
    experiment->classifier = CF_CLASSIFIER_SPARSE;
    if (chosen.by)
        return cf_fail(error, CF_ERROR_INVALID, "--by needs the cosine classifier");
    return g_ascii_strcasecmp(chosen.classifier, "sparse") == 0 ||
           g_ascii_strcasecmp(chosen.classifier, "src") == 0 ||
           cf_fail(error, CF_ERROR_INVALID, "--classifier is cosine or sparse, not %s",
                   chosen.classifier);
}

static bool is_same_path(const char *a, const char *b) {
    g_autofree char *first = g_canonicalize_filename(a, NULL);
    g_autofree char *second = g_canonicalize_filename(b, NULL);
    return g_str_equal(first, second);
}

static bool check_outputs(char **models, GError **error) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    list_test_data(inputs);
    for (; *models; models++)
        g_ptr_array_add(inputs, *models);
    g_ptr_array_add(inputs, NULL);
    if (chosen.mistakes < 0 || chosen.mistakes > CF_MAX_MISTAKES)
        return cf_fail(error, CF_ERROR_INVALID, "--mistakes is from 0 to %d", CF_MAX_MISTAKES);
    if (chosen.report && chosen.scores && is_same_path(chosen.report, chosen.scores))
        return cf_fail(error, CF_ERROR_INVALID, "--report and --scores name the same file");
    return check_output(chosen.report, (const char *const *)inputs->pdata, error) &&
           check_output(chosen.scores, (const char *const *)inputs->pdata, error);
}

/* It is never freed, as a signal may come to any thread at any time. */
static char *unfinished_scores;

static void remove_scores_and_end(int number) {
    unlink(unfinished_scores);
    raise(number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void remove_scores_on_signals(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction removal = {.sa_handler = remove_scores_and_end, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(endings[i], &removal, NULL);
}

/* The scores may be larger than memory, so they stream into a file that is renamed when whole. */
static GArray *run_with_scores(CfExperiment *experiment, GError **error) {
    experiment->scores = open_beside(chosen.scores, &unfinished_scores, error);
    if (!experiment->scores)
        return NULL;
    remove_scores_on_signals();
    g_autoptr(GArray) results = cf_experiment_run(experiment, error);
    bool written = !ferror(experiment->scores);
    written &= fclose(experiment->scores) == 0;
    if (results && written && rename(unfinished_scores, chosen.scores) == 0)
        return g_steal_pointer(&results);
    if (results)
        cf_set_error(error, CF_ERROR_IO, "cannot write %s: %s", chosen.scores, g_strerror(errno));
    unlink(unfinished_scores);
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

static void mention_training_pictures(const CfExperiment *experiment) {
    int searching = experiment->protocol.kind == CF_PROTOCOL_GIVEN ? CF_ROLE_PROBE : 0;
    for (unsigned i = 0; i < experiment->systems->len; i++) {
        const CfSystem *system = &g_array_index(experiment->systems, CfSystem, i);
        const char *known =
            system->model ? find_training_picture(system->model, experiment->dataset, searching)
                          : NULL;
        if (known)
            print_line(stderr, "%s was trained on %s, which flatters every rate.", system->name,
                       known);
    }
}

static bool has_only_traced_pairs(const CfExperiment *experiment) {
    const CfSystem *first = &g_array_index(experiment->systems, CfSystem, 0);
    g_autofree uint8_t *roles = cf_protocol_roles(&experiment->protocol, experiment->dataset, 0, 1);
    return cf_pairs_are_traced(experiment->dataset, first->features, roles);
}

static bool run(char **models, GError **error) {
    g_auto(Systems) systems = {0};
    if (!systems_open(&systems, models, error) || !check_outputs(models, error))
        return false;
    g_autoptr(GArray) portions = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) figures = g_array_new(false, false, sizeof(CfFigure));
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    CfExperiment experiment = {.systems = systems.all,
                               .portions = portions,
                               .figures = figures,
                               .group_column = chosen.by,
                               .date = date,
                               .progress = &terminal_progress};
    if (!choose_classifier(&experiment, error) || !choose_figures(&experiment, &systems, error))
        return false;
    g_autoptr(CfDataset) dataset = open_test_data(&systems, &experiment, error);
    experiment.dataset = dataset;
    if (!dataset || (chosen.by && !cf_breakdown_check_column(dataset, chosen.by, error)) ||
        !systems_measure(&systems, dataset, error))
        return false;
    mention_training_pictures(&experiment);
    experiment.traced = has_only_traced_pairs(&experiment);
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
    .options = {data_options, system_options, OPTIONS, training_options, network_options},
    .most_arguments = UINT_MAX,
    .run = run};
