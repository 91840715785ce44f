#include "core/trainer/eval/breakdown.h"
#include "core/trainer/eval/decisions.h"

#include <math.h>

enum { MOST_GROUPS = 200 };

const char *const cf_test_names[CF_TESTS] = {"search", "search within", "verify within"};

static void clear_row(void *row) {
    g_free(((CfBreakdownRow *)row)->group);
}

GArray *cf_breakdown_new(void) {
    GArray *rows = g_array_new(false, true, sizeof(CfBreakdownRow));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

/* An interned string, or NULL for an empty cell. */
static const char *cell_of(const CfItem *item, const char *column) {
    g_autoptr(cJSON) metadata = cJSON_Parse(item->entry->metadata);
    const cJSON *cell = cJSON_GetObjectItem(metadata, column);
    g_autofree char *printed = cell ? cJSON_PrintUnformatted(cell) : NULL;
    return g_intern_string(cJSON_IsString(cell) ? cJSON_GetStringValue(cell) : printed);
}

bool cf_breakdown_check_column(const CfDataset *dataset, const char *column, GError **error) {
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < dataset->items->len; i++)
        g_hash_table_add(values, (void *)cell_of(cf_dataset_item(dataset, i), column));
    g_hash_table_remove(values, NULL);
    if (g_hash_table_size(values) == 0)
        return cf_fail(error, CF_ERROR_INVALID, "no manifest has an extra column \"%s\"", column);
    return g_hash_table_size(values) <= MOST_GROUPS ||
           cf_fail(error, CF_ERROR_TOO_LARGE, "the column \"%s\" has more than %d values", column,
                   MOST_GROUPS);
}

/* Gives each person who has no value yet that of a picture on this side. */
static void group_people(const CfTrial *trial, const CfSide *side, const char *column,
                         const char **people) {
    for (size_t i = 0; i < side->count; i++)
        if (!people[side->people[i]])
            people[side->people[i]] =
                cell_of(cf_dataset_item(trial->dataset, side->items[i]), column);
}

/* A probe whose own row has no value takes that of its person's enrolled picture, and the other way
 * round. */
static CfGroups groups_of(const CfTrial *trial, const char *column) {
    const char *empty = g_intern_static_string("(empty)");
    const CfScores *scores = trial->scores;
    CfGroups groups = {g_new(const char *, trial->probes.count),
                       g_new(const char *, scores->subject_count)};
    g_autofree const char **people = g_new0(const char *, trial->dataset->people->len);
    group_people(trial, &trial->gallery, column, people);
    for (size_t i = 0; i < trial->probes.count; i++) {
        const char *cell = cell_of(cf_dataset_item(trial->dataset, trial->probes.items[i]), column);
        cell = cell ? cell : people[trial->probes.people[i]];
        groups.probes[i] = cell ? cell : empty;
    }
    group_people(trial, &trial->probes, column, people);
    for (size_t i = 0; i < scores->subject_count; i++)
        groups.subjects[i] = people[scores->people[i]] ? people[scores->people[i]] : empty;
    return groups;
}

static size_t count_people(const CfTrial *trial, const bool *chosen) {
    g_autoptr(GHashTable) people = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < trial->probes.count; i++)
        if (!chosen || chosen[i])
            g_hash_table_add(people, GINT_TO_POINTER(trial->probes.people[i]));
    return g_hash_table_size(people);
}

static CfRate first_ranked(const CfTrial *trial, const bool *chosen) {
    g_autofree double *firsts = g_new(double, trial->probes.count);
    for (size_t i = 0; i < trial->probes.count; i++) {
        const CfOutcome *outcome = &trial->metrics->outcomes[i];
        firsts[i] = outcome->mated && (!chosen || chosen[i]) ? (double)(outcome->rank == 1) : NAN;
    }
    return cf_metrics_mean(trial->metrics, firsts);
}

/* One test and gallery size of one run. */
typedef struct {
    GArray *rows;
    const GArray *figures;
    const CfTrial *trial;
    size_t size;
    const CfSearches *searches;
    CfTest test;
} SizedRun;

static CfBreakdownRow *row_for(const SizedRun *run, const char *group, const bool *chosen,
                               double asked) {
    for (unsigned i = 0; i < run->rows->len; i++) {
        CfBreakdownRow *row = &g_array_index(run->rows, CfBreakdownRow, i);
        if (row->test == run->test && row->asked == asked && !g_strcmp0(row->group, group) &&
            (group || row->size == run->size))
            return row;
    }
    CfBreakdownRow row = {run->test, run->size, g_strdup(group), asked,
                          count_people(run->trial, chosen)};
    g_array_append_val(run->rows, row);
    return &g_array_index(run->rows, CfBreakdownRow, run->rows->len - 1);
}

static void add_rows(const SizedRun *run, const char *group, const bool *chosen) {
    const CfTrial *trial = run->trial;
    for (unsigned i = 0; i < run->figures->len; i++) {
        const CfFigure *figure = &g_array_index(run->figures, CfFigure, i);
        if (figure->kind !=
            (run->test == CF_TEST_VERIFY_WITHIN ? CF_FIGURE_VERIFIED : CF_FIGURE_FOUND))
            continue;
        CfBreakdownRow *row = row_for(run, group, chosen, figure->at);
        if (run->searches == trial->searches)
            cf_estimate_add(&row->rank1, first_ranked(trial, chosen));
        cf_estimate_add(&row->found, cf_decisions_found(trial, run->searches, chosen, figure->at));
        cf_estimate_add(&row->false_alarms,
                        cf_decisions_false_alarms(trial, run->searches, chosen, figure->at));
    }
}

static void add_groups(SizedRun run, const CfGroups *groups) {
    size_t count = run.trial->probes.count;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree bool *chosen = g_new(bool, count);
    for (size_t first = 0; first < count; first++) {
        const char *group = groups->probes[first];
        if (!g_hash_table_add(seen, (void *)group))
            continue;
        for (size_t i = 0; i < count; i++)
            chosen[i] = groups->probes[i] == group;
        run.size = 0;
        for (size_t i = 0; i < run.trial->scores->subject_count; i++)
            run.size += run.test != CF_TEST_SEARCH_WITHIN || groups->subjects[i] == group;
        add_rows(&run, group, chosen);
    }
}

static void add_tests(SizedRun run, const char *column) {
    CfGroups groups = groups_of(run.trial, column);
    g_autofree CfSearches *searches = cf_decisions_search(run.trial, SIZE_MAX, &groups);
    g_autofree CfSearches *claims = cf_decisions_verify(run.trial, &groups);
    const CfSearches *tries[CF_TESTS] = {run.searches, searches, claims};
    for (run.test = 0; run.test < CF_TESTS; run.test++) {
        run.searches = tries[run.test];
        add_groups(run, &groups);
    }
    g_free(groups.probes);
    g_free(groups.subjects);
}

void cf_breakdown_add(GArray *rows, const GArray *figures, const char *column,
                      const CfTrial *trial) {
    size_t subjects = trial->scores->subject_count;
    for (size_t size = 1; size < subjects; size *= size == 1 ? 5 : 10) {
        g_autofree CfSearches *searches = cf_decisions_search(trial, size, NULL);
        add_rows(&(SizedRun){rows, figures, trial, size, searches}, NULL, NULL);
    }
    SizedRun whole = {rows, figures, trial, subjects, trial->searches};
    add_rows(&whole, NULL, NULL);
    if (column)
        add_tests(whole, column);
}

const char *const cf_breakdown_titles[CF_BREAKDOWN_COLUMNS + 1] = {
    "probes", "test", "people", "gallery", "rank-1", "asked", "strangers matched", "found", NULL};

static char *rate_text(const CfEstimate *estimate, int decimals) {
    CfRate rate = estimate->mean;
    return rate.supported ? g_strdup_printf("%.*f (%.1f-%.1f)", decimals, 100 * rate.value,
                                            100 * rate.low, 100 * rate.high)
                          : g_strdup("-");
}

char **cf_breakdown_cells(const CfBreakdownRow *row) {
    char *cells[CF_BREAKDOWN_COLUMNS + 1] = {
        g_strdup(row->group ? row->group : "all"),
        g_strdup(cf_test_names[row->test]),
        g_strdup_printf("%zu", row->people),
        g_strdup_printf("%zu", row->size),
        rate_text(&row->rank1, 1),
        g_strdup_printf("%g", 100 * row->asked),
        rate_text(&row->false_alarms, row->asked < 0.01 ? 2 : 1),
        rate_text(&row->found, 1)};
    return g_memdup2(cells, sizeof cells);
}
