#include "core/trainer/learn/train.h"

#include "core/runtime/feature/presets.h"
#include "core/runtime/model/layout.h"
#include "core/trainer/learn/describe.h"
#include "core/trainer/learn/model_selection.h"

/* The default recipe has features of its own and takes no bands, so each of those implies the
 * matching paper's method. */
static const CfMethod *choose_method(const CfTrainOptions *options, int band_count,
                                     GError **error) {
    const char *implied = band_count ? "rtpp" : options->features ? "ldsr" : NULL;
    return cf_method_named(options->method ? options->method : implied, error);
}

static bool set_features(const CfMethod *method, const CfTrainOptions *options, CfRecipe *recipe,
                         GError **error) {
    if (method->recipe && options->features)
        return cf_fail(error, CF_ERROR_INVALID, "%s has features of its own", method->name);
    if (method->recipe)
        return method->recipe(options->network, recipe, error);
    *recipe = cf_recipe_new(CF_DETECTOR_YUNET);
    CfFeature *feature = &recipe->blocks[0];
    if (!cf_feature_named(options->features ? options->features : "intensity", options->network,
                          feature, error))
        return false;
    if (feature->kind != CF_FEATURE_INTENSITY && method->needs_pixels)
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s works on rows and columns of pixels, so its feature must be intensity",
                       method->name);
    if (feature->kind == CF_FEATURE_INTENSITY && method->crop) {
        feature->crop = *method->crop;
        feature->cell = 1;
    }
    return true;
}

static bool set_bands(const CfMethod *method, const char *const *bands, int count, CfRecipe *recipe,
                      GError **error) {
    if (count && !method->takes_bands)
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s matches one modality against another, and takes no captures of several "
                       "bands; use rtpp, or leave out the capture column",
                       method->name);
    if (count > CF_MAX_BANDS)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "%d bands pass the limit of %d", count,
                       CF_MAX_BANDS);
    recipe->band_count = count;
    for (int band = 0; band < count; band++)
        g_strlcpy(recipe->bands[band], bands[band], CF_NAME_SIZE);
    return true;
}

bool cf_train_recipe(const CfTrainOptions *options, const char *const *bands, int band_count,
                     CfRecipe *recipe, GError **error) {
    const CfMethod *method = choose_method(options, band_count, error);
    CfGrid grid;
    return method && cf_grid_read(method, options, &grid, error) &&
           set_features(method, options, recipe, error) &&
           set_bands(method, bands, band_count, recipe, error);
}

static void note_settings(const CfMethod *method, const CfGrid *grid, const CfSettings *settings,
                          cJSON *notes) {
    cJSON *values = cJSON_AddObjectToObject(notes, "settings");
    cJSON *tuned = cJSON_AddArrayToObject(notes, "tuned");
    for (int p = 0; p < method->parameter_count; p++) {
        cJSON_AddNumberToObject(values, method->parameters[p].name, settings->values[p]);
        if (grid->of[p].count > 1)
            cJSON_AddItemToArray(tuned, cJSON_CreateString(method->parameters[p].name));
    }
}

static CfModel *train_projections(const CfTraining *training, GError **error) {
    const CfTrainOptions *options = training->options;
    CfGrid grid;
    CfSettings settings;
    if (!cf_check_samples(training->method, training->samples, error) ||
        !cf_grid_read(training->method, options, &grid, error) ||
        !cf_choose_settings(training, &grid, &settings, error))
        return NULL;
    cf_progress(options->progress, "fitting", 0, 1);
    g_autoptr(CfModel) model = cf_fit_model(training, &settings, error);
    if (!model || !cf_model_seal(model, error))
        return NULL;
    cf_progress(options->progress, "fitting", 1, 1);
    note_settings(training->method, &grid, &settings, model->notes);
    cf_note_samples(training->samples, options->seed, model->notes);
    if (!options->skip_calibration)
        cf_calibrate_on_folds(training, &settings, model);
    return g_steal_pointer(&model);
}

CfModel *cf_train(const CfSamples *samples, const CfRecipe *recipe, const CfTrainOptions *options,
                  GError **error) {
    const CfMethod *method = choose_method(options, recipe->band_count, error);
    if (!method)
        return NULL;
    g_autoptr(CfModel) model =
        method->train ? method->train(samples, recipe, options, error)
                      : train_projections(&(CfTraining){method, samples, recipe, options}, error);
    return model && cf_describe_modalities(model, samples, error) ? g_steal_pointer(&model) : NULL;
}
