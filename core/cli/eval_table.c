#include "core/cli/eval.h"
#include "core/cli/terminal.h"

/* Up to this many results stand side by side, with room for their intervals. */
enum { SIDE_BY_SIDE = 3 };

static void add_estimate(Grid *grid, const CfExperiment *experiment, const CfResult *result,
                         unsigned index, bool with_interval) {
    const CfFigure *figure = &g_array_index(experiment->figures, CfFigure, index);
    g_autofree char *value = cf_estimate_text(&result->estimates[index], figure, "+-");
    g_autofree char *interval = cf_interval_text(&result->estimates[index], figure);
    grid_cell(grid, "%s", value);
    if (with_interval)
        grid_cell(grid, *interval ? "(%s)" : "%s", interval);
}

static void add_name(Grid *grid, const CfExperiment *experiment, const CfResult *result) {
    g_autofree char *name = cf_result_name(experiment, result);
    grid_cell(grid, "%s", name);
}

static void add_refused(Grid *grid, const CfResult *result) {
    grid_cell(grid, "%zu / %zu", result->counts.not_enrolled, result->counts.probes_refused);
}

/* Each result has two columns: its values and their intervals. */
static void fill_side_by_side(Grid *grid, const CfExperiment *experiment, const GArray *results) {
    const CfResult *all = &g_array_index(results, CfResult, 0);
    grid_row(grid);
    grid_cell(grid, "percent (95%% interval)");
    for (unsigned i = 0; i < results->len; i++) {
        add_name(grid, experiment, &all[i]);
        grid_cell(grid, " ");
    }
    for (unsigned k = 0; k < experiment->figures->len; k++) {
        grid_row(grid);
        grid_cell(grid, "%s", g_array_index(experiment->figures, CfFigure, k).label);
        for (unsigned i = 0; i < results->len; i++)
            add_estimate(grid, experiment, &all[i], k, true);
    }
    grid_row(grid);
    grid_cell(grid, "refused, gallery / probes");
    for (unsigned i = 0; i < results->len; i++) {
        add_refused(grid, &all[i]);
        grid_cell(grid, " ");
    }
}

static void fill_one_a_row(Grid *grid, const CfExperiment *experiment, const GArray *results) {
    grid_row(grid);
    grid_cell(grid, "percent");
    for (unsigned k = 0; k < experiment->figures->len; k++)
        if (cf_results_support(results, k))
            grid_cell(grid, "%s", g_array_index(experiment->figures, CfFigure, k).label);
    grid_cell(grid, "refused");
    for (unsigned i = 0; i < results->len; i++) {
        const CfResult *result = &g_array_index(results, CfResult, i);
        grid_row(grid);
        add_name(grid, experiment, result);
        for (unsigned k = 0; k < experiment->figures->len; k++)
            if (cf_results_support(results, k))
                add_estimate(grid, experiment, result, k, false);
        add_refused(grid, result);
    }
}

static void print_slices(const CfExperiment *experiment, const CfResult *result) {
    if (!result->slices)
        return;
    g_autofree char *name = cf_result_name(experiment, result);
    putchar('\n');
    say(stdout, "Decisions of %s, in percent:", name);
    Grid *grid = grid_titled(cf_slice_titles);
    for (unsigned i = 0; i < result->slices->len; i++) {
        g_auto(GStrv) cells = cf_slice_cells(&g_array_index(result->slices, CfSlice, i));
        grid_row(grid);
        for (char **cell = cells; *cell; cell++)
            grid_cell(grid, "%s", *cell);
    }
    grid_finish(grid);
}

void print_results(const CfExperiment *experiment, const GArray *results) {
    g_autofree char *protocol = cf_experiment_describe(experiment, results);
    say(stdout, "%s", protocol);
    putchar('\n');
    Grid *grid = grid_new();
    if (results->len <= SIDE_BY_SIDE)
        fill_side_by_side(grid, experiment, results);
    else
        fill_one_a_row(grid, experiment, results);
    grid_finish(grid);
    g_autofree char *unsupported = cf_experiment_unsupported(experiment, results);
    if (results->len > SIDE_BY_SIDE && *unsupported)
        printf("%s\n", unsupported);
    for (unsigned i = 0; i < results->len; i++)
        print_slices(experiment, &g_array_index(results, CfResult, i));
}
