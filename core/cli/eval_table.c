#include "core/cli/eval_table.h"

#include "core/cli/terminal.h"

/* Up to this many results stand side by side, with room for their intervals. */
enum { SIDE_BY_SIDE = 3 };

static void add_estimate(Table *table, const CfExperiment *experiment, const CfResult *result,
                         unsigned index, bool with_interval) {
    const CfFigure *figure = &g_array_index(experiment->figures, CfFigure, index);
    g_autofree char *value = cf_estimate_text(&result->estimates[index], figure, "+-");
    g_autofree char *interval = cf_interval_text(&result->estimates[index], figure);
    table_cell(table, "%s", value);
    if (with_interval)
        table_cell(table, *interval ? "(%s)" : "%s", interval);
}

static void add_name(Table *table, const CfExperiment *experiment, const CfResult *result) {
    g_autofree char *name = cf_result_name(experiment, result);
    table_cell(table, "%s", name);
}

static void add_refused(Table *table, const CfResult *result) {
    table_cell(table, "%zu / %zu", result->counts.not_enrolled, result->counts.probes_refused);
}

/* Each result has two columns: its values and their intervals. */
static void fill_side_by_side(Table *table, const CfExperiment *experiment, const GArray *results) {
    const CfResult *all = &g_array_index(results, CfResult, 0);
    table_row(table);
    table_cell(table, "percent (95%% interval)");
    for (unsigned i = 0; i < results->len; i++) {
        add_name(table, experiment, &all[i]);
        table_cell(table, " ");
    }
    for (unsigned k = 0; k < experiment->figures->len; k++) {
        table_row(table);
        table_cell(table, "%s", g_array_index(experiment->figures, CfFigure, k).label);
        for (unsigned i = 0; i < results->len; i++)
            add_estimate(table, experiment, &all[i], k, true);
    }
    table_row(table);
    table_cell(table, "refused, gallery / probes");
    for (unsigned i = 0; i < results->len; i++) {
        add_refused(table, &all[i]);
        table_cell(table, " ");
    }
}

static void fill_one_a_row(Table *table, const CfExperiment *experiment, const GArray *results) {
    table_row(table);
    table_cell(table, "percent");
    for (unsigned k = 0; k < experiment->figures->len; k++)
        if (cf_results_support(results, k))
            table_cell(table, "%s", g_array_index(experiment->figures, CfFigure, k).label);
    table_cell(table, "refused");
    for (unsigned i = 0; i < results->len; i++) {
        const CfResult *result = &g_array_index(results, CfResult, i);
        table_row(table);
        add_name(table, experiment, result);
        for (unsigned k = 0; k < experiment->figures->len; k++)
            if (cf_results_support(results, k))
                add_estimate(table, experiment, result, k, false);
        add_refused(table, result);
    }
}

static void print_breakdown(const CfExperiment *experiment, const CfResult *result) {
    if (!result->breakdown)
        return;
    g_autofree char *name = cf_result_name(experiment, result);
    putchar('\n');
    print_line(stdout, "Decisions of %s, in percent:", name);
    Table *table = table_titled(cf_breakdown_titles);
    for (unsigned i = 0; i < result->breakdown->len; i++) {
        g_auto(GStrv) cells =
            cf_breakdown_cells(&g_array_index(result->breakdown, CfBreakdownRow, i));
        table_row(table);
        for (char **cell = cells; *cell; cell++)
            table_cell(table, "%s", *cell);
    }
    table_finish(table);
}

void print_results(const CfExperiment *experiment, const GArray *results) {
    g_autofree char *protocol = cf_experiment_describe(experiment, results);
    print_line(stdout, "%s", protocol);
    putchar('\n');
    Table *table = table_new();
    if (results->len <= SIDE_BY_SIDE)
        fill_side_by_side(table, experiment, results);
    else
        fill_one_a_row(table, experiment, results);
    table_finish(table);
    g_autofree char *unsupported = cf_experiment_unsupported(experiment, results);
    if (results->len > SIDE_BY_SIDE && *unsupported)
        printf("%s\n", unsupported);
    for (unsigned i = 0; i < results->len; i++)
        print_breakdown(experiment, &g_array_index(results, CfResult, i));
}
