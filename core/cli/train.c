#include "core/cli/measure.h"
#include "core/cli/options.h"
#include "core/cli/output.h"
#include "core/cli/provenance.h"
#include "core/cli/summary.h"
#include "core/cli/terminal.h"
#include "core/runtime/model/model_file.h"
#include "core/trainer/data/source.h"

static struct { char *output, *method, *features, *modality; } chosen;

static const GOptionEntry OPTIONS[] = {
    OUTPUT_OPTION(&chosen.output, "The model file to write"),
    TEXT_OPTION("method", &chosen.method, "NAME", "One of those that `crossface methods` lists"),
    TEXT_OPTION("features", &chosen.features, "NAME", "intensity, lbp, gradient or network"),
    TEXT_OPTION("modality", &chosen.modality, "NAME", "Of unlabelled pictures (default: photo)"),
    {0}};

static CfDataset *open_dataset(const char *source, GError **error) {
    g_autoptr(CfManifest) manifest =
        cf_manifest_open(source, chosen.modality ? chosen.modality : "photo", error);
    CfBands bands;
    if (!manifest || !bands_for_method(chosen.method, manifest, &bands, error))
        return NULL;
    g_autoptr(CfDataset) dataset = cf_dataset_new(bands);
    if (!cf_dataset_add(dataset, g_steal_pointer(&manifest), 0, error))
        return NULL;
    if (dataset->people->len < 2)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "%s has one person only; training needs at least two", source);
    return g_steal_pointer(&dataset);
}

static bool check_network(const CfTrainOptions *options, const CfRecipe *recipe, GError **error) {
    for (int i = 0; i < recipe->block_count; i++)
        if (recipe->blocks[i].kind == CF_FEATURE_NETWORK)
            return true;
    return !options->network ||
           cf_fail(error, CF_ERROR_INVALID, "--network needs --features network with this method");
}

/* Such a model is the built-in one under another name. */
static bool refuse_unlearned(const CfModel *model, GError **error) {
    const cJSON *settings = cJSON_GetObjectItem(model->notes, "settings"), *steps = NULL;
    if (!cJSON_GetArraySize(settings))
        return cf_fail(error, CF_ERROR_INVALID,
                       "nothing was learned, so no model was written: the default recipe needs the "
                       "same people in two modalities, and the set has only %s. Use the built-in "
                       "model, or `crossface calibrate`, or --method lda --features network",
                       model->modalities[0].name);
    g_autoptr(GString) text = g_string_new(NULL);
    cJSON_ArrayForEach(steps, settings)
        g_string_append_printf(text, "%s was %s; ", steps->string, steps->valuestring);
    return cf_fail(error, CF_ERROR_INVALID,
                   "nothing was learned, so no model was written: %suse the built-in model, or "
                   "train on more people",
                   text->str);
}

static CfModel *train(const CfDataset *dataset, GError **error) {
    CfTrainOptions options = chosen_training();
    options.method = chosen.method;
    options.features = chosen.features;
    g_auto(CfFeatures) features = {0};
    if (!training_recipe(&options, &dataset->bands, &features.recipe, error) ||
        !check_network(&options, &features.recipe, error) ||
        !measure_dataset(dataset, &features, 1, error))
        return NULL;
    g_auto(CfSamples) samples = cf_features_take_samples(&features, dataset);
    g_autoptr(CfModel) model = cf_train(&samples, &features.recipe, &options, error);
    if (!model ||
        (cJSON_HasObjectItem(model->notes, "learned_nothing") && !refuse_unlearned(model, error)))
        return NULL;
    note_training_pictures(model, dataset);
    return g_steal_pointer(&model);
}

static bool run(char **arguments, GError **error) {
    if (!check_model_output(chosen.output, arguments[0], error))
        return false;
    g_autoptr(CfDataset) dataset = open_dataset(arguments[0], error);
    g_autoptr(CfModel) model = dataset ? train(dataset, error) : NULL;
    if (!model || !cf_model_save(model, chosen.output, error))
        return false;
    print_line(stdout, "%-12s%s", "wrote", chosen.output);
    print_model(model);
    print_estimates(model);
    return true;
}

const Command train_command = {
    .name = "train",
    .arguments = "MANIFEST|FOLDER -o MODEL",
    .summary = "Learn a model from pictures of the same people in several modalities.",
    .details = "With neither --method nor --features it uses the default recipe, which is the\n"
               "most accurate on people outside the training set. It tunes two networks for each\n"
               "modality, which takes minutes; --set epochs=0 leaves that out.\n\n"
               "A manifest is CSV with the columns path,subject,modality, and optionally\n"
               "eye1_x,eye1_y,eye2_x,eye2_y and capture. A folder is laid out as person/picture\n"
               "or modality/person/picture.\n",
    .options = {OPTIONS, training_options, network_options},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run};
