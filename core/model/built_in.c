#include "core/model/built_in.h"

#include <math.h>

enum { PHOTO, SKETCH, NIR, MODALITIES };

static const char *const names[MODALITIES] = {"photo", "sketch", "nir"};

/* The network's weight over the gradients'. For a pair of modalities, the product of their two
 * ratios is the network's share of the score over the gradients' share. */
static const float network_ratio[MODALITIES] = {2.5f, 0.1f, 8};

static CfModel *untrained_model(const char *method, const CfRecipe *recipe, GError **error) {
    g_autoptr(CfModel) model = cf_model_new(method, recipe);
    model->modality_count = MODALITIES;
    for (int m = 0; m < MODALITIES; m++) {
        CfModality *modality = &model->modalities[m];
        g_strlcpy(modality->name, names[m], sizeof modality->name);
        modality->part_count = recipe->block_count;
        size_t offset = 0;
        for (int b = 0; b < recipe->block_count; b++) {
            size_t length = cf_feature_length(&recipe->blocks[b]);
            modality->parts[b] = (CfPart){offset, b ? network_ratio[m] : 1, {.inputs = length}};
            offset += length;
        }
    }
    return cf_model_seal(model, error) ? g_steal_pointer(&model) : NULL;
}

static CfRecipe gradient_recipe(CfDetectorKind detector) {
    CfRecipe recipe = {.detector = detector, .block_count = 1};
    cf_feature_named("gradient", NULL, &recipe.blocks[0], NULL);
    recipe.blocks[0].frequencies = 85;
    return recipe;
}

CfModel *cf_built_in_model(const char *network, GError **error) {
    CfRecipe recipe = gradient_recipe(CF_DETECTOR_YUNET);
    if (!cf_feature_named("network", network, &recipe.blocks[recipe.block_count++], error))
        return NULL;
    return untrained_model("built-in", &recipe, error);
}

CfModel *cf_basic_model(GError **error) {
    CfRecipe recipe = gradient_recipe(CF_DETECTOR_DLIB);
    return untrained_model("basic", &recipe, error);
}
