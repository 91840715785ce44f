#include "core/cli/options.h"
#include "core/cli/terminal.h"
#include "core/runtime/model/model_file.h"

static struct {
    char *network, *provider, *detector;
    char **settings;
    gboolean tune;
    int seed;
} chosen;

const GOptionEntry network_options[] = {
    TEXT_OPTION(
        "network", &chosen.network, "LIST",
        "Networks: your own description files, built-in, retail-0095, mobilefacenet or sface"),
    TEXT_OPTION("provider", &chosen.provider, "NAME", "auto, or cpu to run networks in float32"),
    {0}};

const GOptionEntry training_options[] = {
    LIST_OPTION("set", &chosen.settings, "NAME=VALUE",
                "Set a parameter; NAME=A,B,C or NAME=cv cross-validates it"),
    FLAG_OPTION("tune", &chosen.tune, "Cross-validate every parameter that is not set"),
    INT_OPTION("seed", &chosen.seed, "Seed of the random folds and splits (default: 0)"),
    TEXT_OPTION("detector", &chosen.detector, "NAME", "yunet (default), dlib or none"),
    {0}};

const char *chosen_provider(void) {
    return chosen.provider;
}

CfModel *open_model(const char *name, GError **error) {
    return cf_model_open(name, chosen.network, error);
}

CfTrainOptions chosen_training(void) {
    return (CfTrainOptions){.network = chosen.network,
                            .provider = chosen.provider,
                            .settings = (const char *const *)chosen.settings,
                            .cross_validate = chosen.tune,
                            .seed = chosen.seed,
                            .progress = &terminal_progress};
}

bool training_is_chosen(void) {
    return chosen.settings || chosen.tune || chosen.detector;
}

static bool choose_detector(CfRecipe *recipe, GError **error) {
    static const char *const names[] = {
        [CF_DETECTOR_NONE] = "none", [CF_DETECTOR_YUNET] = "yunet", [CF_DETECTOR_DLIB] = "dlib"};
    for (size_t kind = 0; kind < G_N_ELEMENTS(names); kind++)
        if (g_ascii_strcasecmp(chosen.detector, names[kind]) == 0) {
            recipe->detector = kind;
            return true;
        }
    return cf_fail(error, CF_ERROR_INVALID, "--detector is yunet, dlib or none, not %s",
                   chosen.detector);
}

bool training_recipe(const CfTrainOptions *options, const CfBands *bands, CfRecipe *recipe,
                     GError **error) {
    return cf_train_recipe(options, bands->names, bands->count, recipe, error) &&
           (!chosen.detector || choose_detector(recipe, error));
}

bool bands_for_method(const char *method, const CfManifest *manifest, CfBands *bands,
                      GError **error) {
    const CfMethod *named = cf_method_named(method, error);
    *bands = (CfBands){0};
    if (!named || named->takes_bands)
        return named && cf_bands_of_manifest(manifest, bands, error);
    const CfManifestEntry *first = cf_manifest_entry(manifest, 0);
    if (first->line && first->capture)
        print_line(stderr,
                   "This method takes each picture by itself; rtpp fuses the bands of a capture.");
    return true;
}
