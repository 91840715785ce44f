#include "core/cli/eval_systems.h"
#include "core/cli/measure.h"
#include "core/cli/options.h"

static struct { char **methods, **features; } chosen;

const GOptionEntry system_options[] = {
    LIST_OPTION("method", &chosen.methods, "A,B", "Methods to train and compare"),
    LIST_OPTION("features", &chosen.features, "A,B", "Features to train each method on"),
    {0}};

static CfSystem *system_at(const Systems *systems, unsigned index) {
    return &g_array_index(systems->all, CfSystem, index);
}

/* The words of an option that may be repeated or hold a list; one NULL if it was not given. */
static GPtrArray *words_of(char **values) {
    GPtrArray *words = g_ptr_array_new();
    g_autofree char *joined = values ? g_strjoinv(",", values) : g_strdup("");
    g_auto(GStrv) parts = g_strsplit(joined, ",", -1);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(words, (void *)g_intern_string(g_strstrip(*part)));
    if (words->len == 0)
        g_ptr_array_add(words, NULL);
    return words;
}

/* "kdsr:sigma=2" is a setting for one method alone. */
static bool settings_for(Systems *systems, CfTrainOptions *options, GError **error) {
    GPtrArray *own = g_ptr_array_new();
    g_ptr_array_add(systems->settings, own);
    for (const char *const *setting = options->settings; setting && *setting; setting++) {
        const char *colon = strchr(*setting, ':');
        g_autofree char *name = colon ? g_strndup(*setting, colon - *setting) : NULL;
        const CfMethod *method = name ? cf_method_named(name, error) : NULL;
        if (name && !method)
            return false;
        if (!name || method == cf_method_named(options->method, NULL))
            g_ptr_array_add(own, (void *)(colon ? colon + 1 : *setting));
    }
    g_ptr_array_add(own, NULL);
    options->settings = (const char *const *)own->pdata;
    return true;
}

static bool add_method(Systems *systems, const char *method, const char *features, GError **error) {
    CfSystem system = {.training = chosen_training()};
    system.training.method = method;
    system.training.features = features;
    system.training.skip_calibration = true;
    const CfMethod *named = cf_method_named(method, error);
    if (!named || !settings_for(systems, &system.training, error))
        return false;
    char *name = method && features ? g_strconcat(named->name, "/", features, NULL)
                                    : g_strdup(method ? named->name : features);
    g_ptr_array_add(systems->names, name);
    system.name = name;
    g_array_append_val(systems->all, system);
    return true;
}

static bool add_methods(Systems *systems, GError **error) {
    g_autoptr(GPtrArray) methods = words_of(chosen.methods);
    g_autoptr(GPtrArray) features = words_of(chosen.features);
    for (unsigned f = 0; f < features->len; f++)
        for (unsigned m = 0; m < methods->len; m++)
            if ((methods->pdata[m] || features->pdata[f]) &&
                !add_method(systems, methods->pdata[m], features->pdata[f], error))
                return false;
    return true;
}

bool systems_open(Systems *systems, char **models, GError **error) {
    *systems =
        (Systems){.all = g_array_new(false, false, sizeof(CfSystem)),
                  .features = g_array_new(false, true, sizeof(CfFeatures)),
                  .models = g_ptr_array_new_with_free_func((GDestroyNotify)cf_model_free),
                  .names = g_ptr_array_new_with_free_func(g_free),
                  .settings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_array_set_clear_func(systems->features, (GDestroyNotify)cf_features_clear);
    for (; *models; models++) {
        CfModel *model = open_model(*models, error);
        if (!model)
            return false;
        g_ptr_array_add(systems->models, model);
        g_ptr_array_add(systems->names, g_utf8_make_valid(*models, -1));
        CfSystem system = {.name = systems->names->pdata[systems->names->len - 1], .model = model};
        g_array_append_val(systems->all, system);
    }
    if (!add_methods(systems, error))
        return false;
    if (systems->all->len == 0)
        return cf_fail(error, CF_ERROR_INVALID,
                       "name a model (a file, built-in or basic), or a method with --method");
    return systems_trains(systems) || !training_is_chosen() ||
           cf_fail(error, CF_ERROR_INVALID, "--set, --tune and --detector need --method");
}

void systems_clear(Systems *systems) {
    g_array_unref(systems->all);
    g_array_unref(systems->features);
    g_ptr_array_unref(systems->models);
    g_ptr_array_unref(systems->names);
    g_ptr_array_unref(systems->settings);
}

bool systems_trains(const Systems *systems) {
    return systems->all->len > systems->models->len;
}

static bool same_bands(const CfBands *a, const CfBands *b) {
    for (int band = 0; a->count == b->count && band < a->count; band++)
        if (g_ascii_strcasecmp(a->names[band], b->names[band]) != 0)
            return false;
    return a->count == b->count;
}

bool systems_bands(const Systems *systems, const CfManifest *training, CfBands *bands,
                   GError **error) {
    for (unsigned i = 0; i < systems->all->len; i++) {
        const CfSystem *system = system_at(systems, i);
        CfBands own;
        if (system->model)
            own = cf_bands_of_recipe(&system->model->recipe);
        else if (!bands_for_method(system->training.method, training, &own, error))
            return false;
        if (i > 0 && !same_bands(bands, &own))
            return cf_fail(error, CF_ERROR_INVALID,
                           "%s and %s do not take the same bands; evaluate them separately",
                           system_at(systems, 0)->name, system->name);
        *bands = own;
    }
    return true;
}

/* Comparing bytes may tell equal recipes apart, which only costs time. */
static const CfFeatures *features_for(Systems *systems, const CfRecipe *recipe) {
    unsigned i = 0;
    while (i < systems->features->len &&
           memcmp((const void *)&g_array_index(systems->features, CfFeatures, i).recipe,
                  (const void *)recipe, sizeof *recipe) != 0)
        i++;
    if (i == systems->features->len) {
        g_array_set_size(systems->features, i + 1);
        memcpy(&g_array_index(systems->features, CfFeatures, i).recipe, recipe, sizeof *recipe);
    }
    return &g_array_index(systems->features, CfFeatures, i);
}

static bool check_modalities(const CfSystem *system, const CfDataset *dataset, GError **error) {
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (item->part != CF_ROLE_TRAIN &&
            cf_model_modality(system->model, dataset->modalities->pdata[item->modality], error) < 0)
            return false;
    }
    return true;
}

bool systems_measure(Systems *systems, const CfDataset *dataset, GError **error) {
    /* Room for all, so that the systems' pointers stay good. */
    g_array_set_size(g_array_set_size(systems->features, systems->all->len), 0);
    for (unsigned i = 0; i < systems->all->len; i++) {
        CfSystem *system = system_at(systems, i);
        CfRecipe recipe = {0};
        if (!(system->model
                  ? check_modalities(system, dataset, error)
                  : training_recipe(&system->training, &dataset->bands, &recipe, error))) {
            g_prefix_error(error, "%s: ", system->name);
            return false;
        }
        system->features = features_for(systems, system->model ? &system->model->recipe : &recipe);
    }
    return measure_dataset(dataset, &g_array_index(systems->features, CfFeatures, 0),
                           systems->features->len, error);
}
