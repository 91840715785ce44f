#include "config.h"

#include "core/trainer/eval/report.h"

#include <math.h>

static void add_text(cJSON *object, const char *name, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cJSON_AddStringToObject(object, name, valid);
}

/* cJSON prints NAN as null. */
static double value_of(const CfEstimate *estimate) {
    return estimate->mean.supported ? estimate->mean.value : NAN;
}

static void add_values(cJSON *object, const GArray *figures, const CfResult *result) {
    for (unsigned i = 0; i < figures->len; i++)
        cJSON_AddNumberToObject(object, g_array_index(figures, CfFigure, i).key,
                                value_of(&result->estimates[i]));
}

static void add_details(cJSON *object, const GArray *figures, const CfResult *result) {
    for (unsigned i = 0; i < figures->len; i++) {
        const CfEstimate *estimate = &result->estimates[i];
        if (!estimate->mean.supported)
            continue;
        cJSON *detail = cJSON_AddObjectToObject(object, g_array_index(figures, CfFigure, i).key);
        cJSON_AddNumberToObject(detail, "low", estimate->mean.low);
        cJSON_AddNumberToObject(detail, "high", estimate->mean.high);
        if (estimate->runs > 1)
            cJSON_AddNumberToObject(detail, "deviation", cf_estimate_deviation(estimate));
        if (!isnan(estimate->mean.threshold))
            cJSON_AddNumberToObject(detail, "threshold", estimate->mean.threshold);
    }
}

static void add_counts(cJSON *object, const CfCounts *counts) {
    cJSON_AddNumberToObject(object, "train_people", counts->train_people);
    cJSON_AddNumberToObject(object, "subjects", counts->subjects);
    cJSON_AddNumberToObject(object, "templates", counts->templates);
    cJSON_AddNumberToObject(object, "not_enrolled", counts->not_enrolled);
    cJSON_AddNumberToObject(object, "probes", counts->probes);
    cJSON_AddNumberToObject(object, "probes_refused", counts->probes_refused);
    cJSON_AddNumberToObject(object, "strangers", counts->strangers);
    cJSON_AddNumberToObject(object, "impostor_pairs", counts->impostor_pairs);
}

static void add_curves(cJSON *object, const CfResult *result) {
    cJSON *cmc = cJSON_AddArrayToObject(object, "cmc"),
          *roc = cJSON_AddArrayToObject(object, "roc");
    for (size_t rank = 0; rank < MIN(CF_CMC_RANKS, result->counts.subjects); rank++)
        cJSON_AddItemToArray(cmc, cJSON_CreateNumber(value_of(&result->cmc[rank])));
    for (int point = 0; point < CF_ROC_POINTS; point += 5) {
        double pair[] = {cf_roc_rate(point), value_of(&result->roc[point])};
        if (!isnan(pair[1]))
            cJSON_AddItemToArray(roc, cJSON_CreateDoubleArray(pair, 2));
    }
}

static void add_rate(cJSON *object, const char *name, const CfEstimate *estimate) {
    if (!estimate->mean.supported)
        return;
    cJSON *rate = cJSON_AddObjectToObject(object, name);
    cJSON_AddNumberToObject(rate, "value", estimate->mean.value);
    cJSON_AddNumberToObject(rate, "low", estimate->mean.low);
    cJSON_AddNumberToObject(rate, "high", estimate->mean.high);
}

static void add_breakdown(cJSON *object, const GArray *breakdown) {
    cJSON *sizes = cJSON_AddArrayToObject(object, "by_size"),
          *groups = cJSON_AddArrayToObject(object, "by_group");
    for (unsigned i = 0; breakdown && i < breakdown->len; i++) {
        const CfBreakdownRow *entry = &g_array_index(breakdown, CfBreakdownRow, i);
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(entry->group ? groups : sizes, row);
        if (entry->group) {
            add_text(row, "group", entry->group);
            add_text(row, "test", cf_test_names[entry->test]);
        }
        cJSON_AddNumberToObject(row, "people", entry->people);
        cJSON_AddNumberToObject(row, "subjects", entry->size);
        cJSON_AddNumberToObject(row, "asked", entry->asked);
        add_rate(row, "rank1", &entry->rank1);
        add_rate(row, "false_alarms", &entry->false_alarms);
        add_rate(row, "found", &entry->found);
    }
}

static void add_refusals(cJSON *array, const CfDataset *dataset, const CfFeatures *features) {
    for (size_t i = 0; i < dataset->items->len; i++) {
        if (!features->refusals[i])
            continue;
        cJSON *refusal = cJSON_CreateObject();
        add_text(refusal, "path", cf_dataset_item(dataset, i)->entry->path);
        add_text(refusal, "reason", features->refusals[i]->message);
        cJSON_AddItemToArray(array, refusal);
    }
}

static cJSON *result_json(const CfExperiment *experiment, const CfResult *result) {
    cJSON *object = cJSON_CreateObject();
    add_text(object, "name", result->system->name);
    if (result->modality)
        cJSON_AddStringToObject(object, "probe_modality", result->modality);
    if (result->system->model)
        cJSON_AddStringToObject(object, "model", result->system->model->id);
    else
        cJSON_AddNumberToObject(object, "train_portion", result->portion);
    cJSON_AddNumberToObject(object, "runs", result->runs);
    add_values(object, experiment->figures, result);
    add_details(cJSON_AddObjectToObject(object, "details"), experiment->figures, result);
    add_counts(cJSON_AddObjectToObject(object, "counts"), &result->counts);
    add_curves(object, result);
    add_breakdown(object, result->breakdown);
    add_refusals(cJSON_AddArrayToObject(object, "refused"), experiment->dataset,
                 result->system->features);
    return object;
}

/* The first system's rate at its most training, over the mated probes of all modalities. */
static double headline(const GArray *results, unsigned figure) {
    const CfResult *first = &g_array_index(results, CfResult, 0);
    double mean = 0, probes = 0;
    for (unsigned i = 0; i < results->len && first[i].system == first->system; i++)
        if (cf_result_ends_series(results, i)) {
            double mated = first[i].counts.probes - first[i].counts.strangers;
            probes += mated;
            mean += mated / probes * (value_of(&first[i].estimates[figure]) - mean);
        }
    return mean;
}

cJSON *cf_report_json(const CfExperiment *experiment, const GArray *results) {
    cJSON *report = cJSON_CreateObject();
    for (unsigned i = 0; i < experiment->figures->len; i++)
        cJSON_AddNumberToObject(report, g_array_index(experiment->figures, CfFigure, i).key,
                                headline(results, i));
    g_autofree char *protocol = cf_experiment_describe(experiment, results);
    cJSON_AddStringToObject(report, "version", PACKAGE_VERSION);
    cJSON_AddStringToObject(report, "date", experiment->date);
    cJSON_AddStringToObject(report, "protocol", protocol);
    cJSON_AddBoolToObject(report, "traced", experiment->traced);
    cJSON *array = cJSON_AddArrayToObject(report, "results");
    for (unsigned i = 0; i < results->len; i++)
        cJSON_AddItemToArray(array, result_json(experiment, &g_array_index(results, CfResult, i)));
    return report;
}
