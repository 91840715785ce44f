#include "core/cli/eval.h"

static struct { char **methods, **features; } chosen;

const GOptionEntry field_options[] = {
    LIST_OPTION("method", &chosen.methods, "A,B", "Methods to train and compare"),
    LIST_OPTION("features", &chosen.features, "A,B", "Features to train each method on"),
    {0}};

static CfContender *contender_at(const Field *field, unsigned index) {
    return &g_array_index(field->contenders, CfContender, index);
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
static bool settings_for(Field *field, CfTrainOptions *options, GError **error) {
    GPtrArray *own = g_ptr_array_new();
    g_ptr_array_add(field->settings, own);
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

static bool add_method(Field *field, const char *method, const char *features, GError **error) {
    CfContender contender = {.training = chosen_training()};
    contender.training.method = method;
    contender.training.features = features;
    contender.training.skip_calibration = true;
    const CfMethod *named = cf_method_named(method, error);
    if (!named || !settings_for(field, &contender.training, error))
        return false;
    char *name = method && features ? g_strconcat(named->name, "/", features, NULL)
                                    : g_strdup(method ? named->name : features);
    g_ptr_array_add(field->names, name);
    contender.name = name;
    g_array_append_val(field->contenders, contender);
    return true;
}

static bool add_methods(Field *field, GError **error) {
    g_autoptr(GPtrArray) methods = words_of(chosen.methods);
    g_autoptr(GPtrArray) features = words_of(chosen.features);
    for (unsigned f = 0; f < features->len; f++)
        for (unsigned m = 0; m < methods->len; m++)
            if ((methods->pdata[m] || features->pdata[f]) &&
                !add_method(field, methods->pdata[m], features->pdata[f], error))
                return false;
    return true;
}

bool field_open(Field *field, char **models, GError **error) {
    *field = (Field){.contenders = g_array_new(false, false, sizeof(CfContender)),
                     .features = g_array_new(false, true, sizeof(CfFeatures)),
                     .models = g_ptr_array_new_with_free_func((GDestroyNotify)cf_model_free),
                     .names = g_ptr_array_new_with_free_func(g_free),
                     .settings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_array_set_clear_func(field->features, (GDestroyNotify)cf_features_clear);
    for (; *models; models++) {
        CfModel *model = open_model(*models, error);
        if (!model)
            return false;
        g_ptr_array_add(field->models, model);
        g_ptr_array_add(field->names, g_utf8_make_valid(*models, -1));
        CfContender contender = {.name = field->names->pdata[field->names->len - 1],
                                 .model = model};
        g_array_append_val(field->contenders, contender);
    }
    if (!add_methods(field, error))
        return false;
    if (field->contenders->len == 0)
        return cf_fail(error, CF_ERROR_INVALID,
                       "name a model (a file, built-in or basic), or a method with --method");
    return field_trains(field) || !training_is_chosen() ||
           cf_fail(error, CF_ERROR_INVALID, "--set, --tune and --detector need --method");
}

void field_clear(Field *field) {
    g_array_unref(field->contenders);
    g_array_unref(field->features);
    g_ptr_array_unref(field->models);
    g_ptr_array_unref(field->names);
    g_ptr_array_unref(field->settings);
}

bool field_trains(const Field *field) {
    return field->contenders->len > field->models->len;
}

static bool same_bands(const CfBands *a, const CfBands *b) {
    for (int band = 0; a->count == b->count && band < a->count; band++)
        if (g_ascii_strcasecmp(a->names[band], b->names[band]) != 0)
            return false;
    return a->count == b->count;
}

bool field_bands(const Field *field, const CfManifest *training, CfBands *bands, GError **error) {
    for (unsigned i = 0; i < field->contenders->len; i++) {
        const CfContender *contender = contender_at(field, i);
        CfBands own;
        if (contender->model)
            own = cf_bands_of_recipe(&contender->model->recipe);
        else if (!bands_for_method(contender->training.method, training, &own, error))
            return false;
        if (i > 0 && !same_bands(bands, &own))
            return cf_fail(error, CF_ERROR_INVALID,
                           "%s and %s do not take the same bands; evaluate them separately",
                           contender_at(field, 0)->name, contender->name);
        *bands = own;
    }
    return true;
}

/* Comparing bytes may tell equal recipes apart, which only costs time. */
static const CfFeatures *features_for(Field *field, const CfRecipe *recipe) {
    unsigned i = 0;
    while (i < field->features->len &&
           memcmp((const void *)&g_array_index(field->features, CfFeatures, i).recipe,
                  (const void *)recipe, sizeof *recipe) != 0)
        i++;
    if (i == field->features->len) {
        g_array_set_size(field->features, i + 1);
        memcpy(&g_array_index(field->features, CfFeatures, i).recipe, recipe, sizeof *recipe);
    }
    return &g_array_index(field->features, CfFeatures, i);
}

static bool check_modalities(const CfContender *contender, const CfDataset *dataset,
                             GError **error) {
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (item->part != CF_ROLE_TRAIN &&
            cf_model_modality(contender->model, dataset->modalities->pdata[item->modality], error) <
                0)
            return false;
    }
    return true;
}

bool field_measure(Field *field, const CfDataset *dataset, GError **error) {
    /* Room for all, so that the contenders' pointers stay good. */
    g_array_set_size(g_array_set_size(field->features, field->contenders->len), 0);
    for (unsigned i = 0; i < field->contenders->len; i++) {
        CfContender *contender = contender_at(field, i);
        CfRecipe recipe = {0};
        if (!(contender->model
                  ? check_modalities(contender, dataset, error)
                  : training_recipe(&contender->training, &dataset->bands, &recipe, error))) {
            g_prefix_error(error, "%s: ", contender->name);
            return false;
        }
        contender->features =
            features_for(field, contender->model ? &contender->model->recipe : &recipe);
    }
    return measure_dataset(dataset, &g_array_index(field->features, CfFeatures, 0),
                           field->features->len, error);
}
