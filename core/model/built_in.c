#include "core/model/built_in.h"

#include "core/feature/network_spec.h"

#include <string.h>

enum { MOST_VALUES = 1024, FEWEST_GRADIENTS = 256 };

static const struct {
    const char *name;
    float network_weight;
} modalities[] = {{"photo", 2.5f}, {"sketch", 0.14f}, {"nir", 5}};

/* Each row is from the training set on which strangers scored highest; docs/accuracy.md says how
 * to measure them again after a change to the features or the weights above. */
static const struct {
    const char *network; /* its SHA-256, or empty for the basic model */
    const char *first, *second;
    CfCalibration calibration;
} measured[] = {
    {CF_RETAIL_0095_SHA256, "photo", "photo", {3828, 0.2385, 0.1428}},
    {CF_RETAIL_0095_SHA256, "photo", "sketch", {7656, 0.2175, 0.0367}},
    {CF_RETAIL_0095_SHA256, "sketch", "sketch", {3828, 0.6920, 0.1447}},
    {CF_RETAIL_0095_SHA256, "photo", "nir", {49033, -0.0656, 0.1445}},
    {CF_RETAIL_0095_SHA256, "nir", "nir", {24407, -0.0382, 0.1876}},
    {"", "photo", "photo", {3828, 0.5990, 0.1454}},
    {"", "photo", "sketch", {7656, 0.5983, 0.1260}},
    {"", "sketch", "sketch", {3828, 0.6515, 0.1670}},
};

static CfRecipe gradient_recipe(CfDetectorKind detector) {
    CfRecipe recipe = {.detector = detector, .block_count = 1};
    cf_feature_named("gradient", NULL, &recipe.blocks[CF_GRADIENT_BLOCK], NULL);
    return recipe;
}

bool cf_built_in_recipe(const char *network, CfRecipe *recipe, GError **error) {
    *recipe = gradient_recipe(CF_DETECTOR_YUNET);
    recipe->block_count = CF_BUILT_IN_BLOCKS;
    if (!cf_feature_named("network", network, &recipe->blocks[CF_NETWORK_BLOCK], error))
        return false;
    int room = MOST_VALUES - recipe->blocks[CF_NETWORK_BLOCK].network.outputs;
    if (room < FEWEST_GRADIENTS)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "a network of over %d outputs leaves no room for gradients; train with "
                       "--features network to use it alone",
                       MOST_VALUES - FEWEST_GRADIENTS);
    CfFeature *gradients = &recipe->blocks[CF_GRADIENT_BLOCK];
    gradients->frequencies = MIN(gradients->frequencies, room);
    return true;
}

static bool is_named(const char *modality, const char *name) {
    return g_ascii_strcasecmp(modality, name) == 0;
}

float cf_built_in_network_weight(const char *modality) {
    for (size_t m = 0; m < G_N_ELEMENTS(modalities); m++)
        if (is_named(modality, modalities[m].name))
            return modalities[m].network_weight;
    return 1 / modalities[0].network_weight; /* equal shares against a photo */
}

CfCalibration cf_built_in_calibration(const CfRecipe *recipe, const char *first,
                                      const char *second) {
    if (recipe->blocks[CF_GRADIENT_BLOCK].kind != CF_FEATURE_GRADIENT)
        return (CfCalibration){0};
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++)
        if (strcmp(recipe->blocks[CF_NETWORK_BLOCK].network.sha256, measured[i].network) == 0 &&
            ((is_named(first, measured[i].first) && is_named(second, measured[i].second)) ||
             (is_named(first, measured[i].second) && is_named(second, measured[i].first))))
            return measured[i].calibration;
    return (CfCalibration){0};
}

static CfModality untrained_modality(const CfRecipe *recipe, const char *name) {
    CfModality modality = {.part_count = recipe->block_count};
    g_strlcpy(modality.name, name, sizeof modality.name);
    size_t offset = 0;
    for (int b = 0; b < recipe->block_count; b++) {
        size_t length = cf_feature_length(&recipe->blocks[b]);
        float weight = b == CF_NETWORK_BLOCK ? cf_built_in_network_weight(name) : 1;
        modality.parts[b] =
            (CfPart){.offset = offset, .weight = weight, .projection.inputs = length};
        offset += length;
    }
    return modality;
}

static CfModel *untrained_model(const char *method, const CfRecipe *recipe, GError **error) {
    g_autoptr(CfModel) model = cf_model_new(method, recipe);
    model->modality_count = G_N_ELEMENTS(modalities);
    for (int m = 0; m < model->modality_count; m++) {
        model->modalities[m] = untrained_modality(recipe, modalities[m].name);
        for (int n = 0; n < model->modality_count; n++)
            model->calibration[m][n] =
                cf_built_in_calibration(recipe, modalities[m].name, modalities[n].name);
    }
    return cf_model_seal(model, error) ? g_steal_pointer(&model) : NULL;
}

CfModel *cf_built_in_model(const char *network, GError **error) {
    CfRecipe recipe;
    return cf_built_in_recipe(network, &recipe, error) ? untrained_model("built-in", &recipe, error)
                                                       : NULL;
}

CfModel *cf_network_model(const char *network, GError **error) {
    CfRecipe recipe = {.detector = CF_DETECTOR_YUNET, .block_count = 1};
    return cf_feature_named("network", network, &recipe.blocks[0], error)
               ? untrained_model("network", &recipe, error)
               : NULL;
}

CfModel *cf_basic_model(GError **error) {
    CfRecipe recipe = gradient_recipe(CF_DETECTOR_DLIB);
    return untrained_model("basic", &recipe, error);
}
