#include "core/cli/measure.h"
#include "core/cli/options.h"
#include "core/cli/output.h"
#include "core/cli/provenance.h"
#include "core/cli/terminal.h"
#include "core/runtime/model/model_file.h"
#include "core/trainer/calibrate/recalibration.h"
#include "core/trainer/calibrate/statistics.h"
#include "core/trainer/data/source.h"

static struct { char *output, *modality; } chosen;

static const GOptionEntry OPTIONS[] = {
    OUTPUT_OPTION(&chosen.output, "The model file to write; it may be the one that is read"),
    TEXT_OPTION("modality", &chosen.modality, "NAME", "Of unlabelled pictures (default: photo)"),
    {0}};

static void add_pair(Table *table, const CfModel *model, const CfRecalibration *pair) {
    table_row(table);
    table_cell(table, "%s with %s", model->modalities[pair->a].name,
               model->modalities[pair->b].name);
    table_cell(table, "%d", pair->people);
    table_cell(table, "%.0f", pair->impostors);
    table_cell(table, "%.3f", pair->threshold_before);
    table_cell(table, "%.3f", pair->threshold_after);
    if (pair->fitted)
        table_cell(table, "fitted; extrapolated below %.2g%%", 100 * pair->least_rate);
    else
        table_cell(table, "kept: %s", pair->impostors ? "too little data" : "no data");
}

static void print_pairs(const CfModel *model, const GArray *pairs) {
    Table *table = table_titled((const char *[]){"modalities", "people", "impostor pairs",
                                                 "0.1% threshold", "now", "calibration", NULL});
    for (unsigned i = 0; i < pairs->len; i++)
        add_pair(table, model, &g_array_index(pairs, CfRecalibration, i));
    table_finish(table);
}

static GArray *calibrate(CfModel *model, bool is_new, const char *source, GError **error) {
    g_autoptr(CfDataset) dataset = cf_dataset_new(cf_bands_of_recipe(&model->recipe));
    CfManifest *manifest =
        cf_manifest_open(source, chosen.modality ? chosen.modality : "photo", error);
    if (!manifest || !cf_dataset_add(dataset, manifest, 0, error))
        return NULL;
    for (unsigned i = 0; i < dataset->modalities->len; i++)
        if (cf_model_modality(model, dataset->modalities->pdata[i], error) < 0)
            return NULL;
    const char *known = find_training_picture(model, dataset, 0);
    if (known)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "the model was trained on %s; its training people would set thresholds "
                            "that strangers pass, so calibrate on other people",
                            known);
    g_auto(CfFeatures) features = {.recipe = model->recipe};
    if (!measure_dataset(dataset, &features, 1, error))
        return NULL;
    g_auto(CfSamples) samples = cf_features_take_samples(&features, dataset);
    CfRecalibrationOptions options = {is_new, chosen_provider(), &terminal_progress};
    GArray *pairs = cf_recalibrate(model, &samples, &options, error);
    if (pairs && cf_lacks_drift_axes(model) &&
        cf_samples_people_in(&samples, cf_model_gallery_modality(model)) <
            CF_LEAST_PEOPLE_FOR_DRIFT)
        print_line(stderr,
                   "How poor pictures drift was not measured: that needs photos of %d people.",
                   CF_LEAST_PEOPLE_FOR_DRIFT);
    return pairs;
}

static bool run(char **arguments, GError **error) {
    if (!check_model_output(chosen.output, arguments[1], error))
        return false;
    g_autoptr(CfModel) model = open_model(arguments[0], error);
    if (!model)
        return false;
    g_autofree char *former_id = g_strdup(model->id);
    g_autoptr(GArray) pairs =
        calibrate(model, g_str_equal(arguments[0], "built-in"), arguments[1], error);
    if (!pairs || !cf_model_save(model, chosen.output, error))
        return false;
    print_pairs(model, pairs);
    putchar('\n');
    if (g_str_equal(former_id, model->id))
        print_line(stdout, "Wrote %s. Its id is still %s, so nobody has to be enrolled again.",
                   chosen.output, model->id);
    else
        print_line(stdout,
                   "Wrote %s. Your network is now centred, so the model has a new id, %s. If "
                   "anyone is enrolled, carry them over with PUT /model.",
                   chosen.output, model->id);
    return true;
}

const Command calibrate_command = {
    .name = "calibrate",
    .arguments = "MODEL MANIFEST|FOLDER -o MODEL",
    .summary = "Refine what a model expects of strangers' scores, from your own pictures.",
    .details =
        "Searches adapt to their gallery without this. It helps in comparing two pictures, and\n"
        "in galleries of a few people. With `built-in` and a --network of your own, it also\n"
        "measures that network's means, style directions and drift axes.\n\n"
        "MODEL is a file, `built-in` or `basic`. Use people whom it was not trained on, each\n"
        "under one name only. Pairs of modalities with too little data stay as they are.\n",
    .options = {OPTIONS, network_options},
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run};
