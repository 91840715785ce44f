#include "core/trainer/eval/breakdown.h"
#include "core/trainer/eval/verdicts.h"

#include <math.h>

enum { MOST_GROUPS = 200 };

static void clear_slice(void *slice) {
    g_free(((CfSlice *)slice)->group);
}

GArray *cf_breakdown_new(void) {
    GArray *slices = g_array_new(false, true, sizeof(CfSlice));
    g_array_set_clear_func(slices, clear_slice);
    return slices;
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

/* A probe whose own row has no value takes that of its person's enrolled picture. */
static const char **groups_of_probes(const CfTrial *trial, const char *column) {
    g_autofree const char **enrolled = g_new0(const char *, trial->dataset->people->len);
    for (size_t i = 0; i < trial->gallery.count; i++) {
        const char *cell =
            cell_of(cf_dataset_item(trial->dataset, trial->gallery.items[i]), column);
        if (cell)
            enrolled[trial->gallery.people[i]] = cell;
    }
    const char **groups = g_new(const char *, trial->probes.count);
    for (size_t i = 0; i < trial->probes.count; i++) {
        const char *cell = cell_of(cf_dataset_item(trial->dataset, trial->probes.items[i]), column);
        cell = cell ? cell : enrolled[trial->probes.people[i]];
        groups[i] = cell ? cell : g_intern_static_string("(empty)");
    }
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

/* One gallery size of one run. */
typedef struct {
    GArray *slices;
    const GArray *figures;
    const CfTrial *trial;
    size_t size;
    const CfSearches *searches;
} Pass;

static CfSlice *slice_for(const Pass *pass, const char *group, const bool *chosen, double asked) {
    for (unsigned i = 0; i < pass->slices->len; i++) {
        CfSlice *slice = &g_array_index(pass->slices, CfSlice, i);
        if (slice->size == pass->size && slice->asked == asked && !g_strcmp0(slice->group, group))
            return slice;
    }
    CfSlice slice = {pass->size, g_strdup(group), asked, count_people(pass->trial, chosen)};
    g_array_append_val(pass->slices, slice);
    return &g_array_index(pass->slices, CfSlice, pass->slices->len - 1);
}

static void add_slices(const Pass *pass, const char *group, const bool *chosen) {
    const CfTrial *trial = pass->trial;
    for (unsigned i = 0; i < pass->figures->len; i++) {
        const CfFigure *figure = &g_array_index(pass->figures, CfFigure, i);
        if (figure->kind != CF_FIGURE_FOUND)
            continue;
        CfSlice *slice = slice_for(pass, group, chosen, figure->at);
        if (pass->searches == trial->searches)
            cf_estimate_add(&slice->rank1, first_ranked(trial, chosen));
        cf_estimate_add(&slice->found,
                        cf_verdicts_found(trial, pass->searches, chosen, figure->at));
        cf_estimate_add(&slice->false_alarms,
                        cf_verdicts_false_alarms(trial, pass->searches, chosen, figure->at));
    }
}

static void add_groups(const Pass *pass, const char *column) {
    size_t count = pass->trial->probes.count;
    g_autofree const char **groups = groups_of_probes(pass->trial, column);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree bool *chosen = g_new(bool, count);
    for (size_t first = 0; first < count; first++) {
        if (!g_hash_table_add(seen, (void *)groups[first]))
            continue;
        for (size_t i = 0; i < count; i++)
            chosen[i] = groups[i] == groups[first];
        add_slices(pass, groups[first], chosen);
    }
}

void cf_breakdown_add(GArray *slices, const GArray *figures, const char *column,
                      const CfTrial *trial) {
    size_t subjects = trial->scores->subject_count;
    for (size_t size = 1; size < subjects; size *= size == 1 ? 5 : 10) {
        g_autofree CfSearches *searches = cf_verdicts_search(trial, size);
        add_slices(&(Pass){slices, figures, trial, size, searches}, NULL, NULL);
    }
    Pass whole = {slices, figures, trial, subjects, trial->searches};
    add_slices(&whole, NULL, NULL);
    if (column)
        add_groups(&whole, column);
}

const char *const cf_slice_titles[CF_SLICE_CELLS + 1] = {
    "probes", "people", "gallery", "rank-1", "asked", "strangers matched", "found", NULL};

static char *rate_text(const CfEstimate *estimate) {
    CfRate rate = estimate->mean;
    return rate.supported ? g_strdup_printf("%.1f (%.1f-%.1f)", 100 * rate.value, 100 * rate.low,
                                            100 * rate.high)
                          : g_strdup("-");
}

char **cf_slice_cells(const CfSlice *slice) {
    char *cells[CF_SLICE_CELLS + 1] = {g_strdup(slice->group ? slice->group : "all"),
                                       g_strdup_printf("%zu", slice->people),
                                       g_strdup_printf("%zu", slice->size),
                                       rate_text(&slice->rank1),
                                       g_strdup_printf("%g", 100 * slice->asked),
                                       rate_text(&slice->false_alarms),
                                       rate_text(&slice->found)};
    return g_memdup2(cells, sizeof cells);
}
