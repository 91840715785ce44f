#include "core/runtime/model/built_in.h"

#include "core/runtime/feature/network_spec.h"
#include "core/runtime/feature/presets.h"
#include "core/runtime/model/layout.h"

#include <string.h>

enum { MOST_VALUES = 1024, MOST_GRADIENTS = 640, FEWEST_GRADIENTS = 256, MODALITIES = 3 };
enum { RETAIL_0095_OUTPUTS = 256 };

/* Weights against 1 for Intel's network. Gradients find the outline that a traced sketch keeps;
 * their weight is the least that still does, and costs one point of rank-1 on other photos. SFace
 * is the weaker network on small infrared faces. */
static const struct {
    const char *name;
    float weights[3];
} modalities[MODALITIES] = {
    {"photo", {0.25f, 1, 1}}, {"sketch", {3.2f, 1, 1}}, {"nir", {0, 1, 0.4f}}};

/* A sketch is measured with its mirror image: the networks' blocks are then the same for both, and
 * the gradients keep (1 - 0.4) / (1 + 0.4) of what differs, which is mostly the photo's pose. */
static const float SKETCH_GRADIENT_MIRROR = 0.4f, SKETCH_NETWORK_MIRROR = 1;

/* Each modality's mean features, in 1 / CF_MEAN_UNIT, with the blocks in the default order. */
static const int16_t means[MODALITIES][MOST_VALUES] = {
#include "core/runtime/model/means.inc"
};

typedef struct {
    const char *first, *second;
    double pairs, mean, deviation; /* of strangers' atanh(score) */
} Measured;

/* Priors, which lie between the training sets' means and deviations:
 *
 *   photo, photo     LFW 0.03, 0.081       CUHK 0.12, 0.112
 *   photo, sketch    FS2K 0.01, 0.037      CUHK 0.05, 0.049
 *   sketch, sketch   FS2K 0.04, 0.119      CUHK 0.25, 0.155
 *   photo, nir       RAP3DF -0.01, 0.088   against LFW 0, 0.081
 *   nir, nir         RAP3DF -0.02, 0.103
 *
 * The basic model's are CUHK's. */
static const Measured built_in_calibrations[] = {
    {"photo", "photo", 124750, 0.04, 0.088},
    {"photo", "sketch", 7656, 0.02, 0.042},
    {"sketch", "sketch", 3828, 0.12, 0.135},
    {"photo", "nir", 49033, 0, 0.08},
    {"nir", "nir", 24407, 0, 0.105},
    {"sketch", "nir", 19712, 0, 0.033},
    {NULL},
};
static const Measured basic_calibrations[] = {
    {"photo", "photo", 3828, 0.637, 0.121},
    {"photo", "sketch", 7656, 0.634, 0.105},
    {"sketch", "sketch", 3828, 0.695, 0.139},
    {NULL},
};

static CfRecipe gradient_recipe(CfDetectorKind detector) {
    CfRecipe recipe = {.detector = detector, .block_count = 1};
    cf_feature_named("gradient", NULL, &recipe.blocks[CF_GRADIENT_BLOCK], NULL);
    return recipe;
}

static bool add_network(CfRecipe *recipe, const char *network, GError **error) {
    cf_recipe_branch(recipe, "sketch", recipe->block_count)->mirror = SKETCH_NETWORK_MIRROR;
    return cf_network_spec_read(network, &recipe->blocks[recipe->block_count++], error);
}

bool cf_built_in_recipe(const char *network, CfRecipe *recipe, GError **error) {
    *recipe = gradient_recipe(CF_DETECTOR_YUNET);
    recipe->blocks[CF_GRADIENT_BLOCK].frequencies = MOST_GRADIENTS;
    cf_recipe_branch(recipe, "sketch", CF_GRADIENT_BLOCK)->mirror = SKETCH_GRADIENT_MIRROR;
    g_autofree char *choice = cf_network_choice(network);
    if (!choice)
        return add_network(recipe, "retail-0095", error) && add_network(recipe, "sface", error);
    if (!add_network(recipe, network, error))
        return false;
    int room = MOST_VALUES - recipe->blocks[1].network.outputs;
    if (room < FEWEST_GRADIENTS)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "a network of over %d outputs leaves no room for gradients; train with "
                       "--features network to use it alone",
                       MOST_VALUES - FEWEST_GRADIENTS);
    recipe->blocks[CF_GRADIENT_BLOCK].frequencies = MIN(MOST_GRADIENTS, room);
    return true;
}

/* Where a block's mean starts in a row of `means`, or -1 for a network that was not measured. */
static int mean_offset(const CfFeature *block) {
    if (block->kind == CF_FEATURE_GRADIENT)
        return 0; /* fewer frequencies are the first of the same */
    if (!g_strcmp0(cf_network_spec_name(&block->network), "retail-0095"))
        return MOST_GRADIENTS;
    return !g_strcmp0(cf_network_spec_name(&block->network), "sface")
               ? MOST_GRADIENTS + RETAIL_0095_OUTPUTS
               : -1;
}

static CfMatrix stored_mean(const CfFeature *block, int modality) {
    int offset = mean_offset(block);
    if (offset < 0 || offset + cf_feature_length(block) > MOST_VALUES)
        return (CfMatrix){0};
    CfMatrix mean = cf_matrix_new(1, cf_feature_length(block));
    for (size_t i = 0; i < mean.columns; i++)
        mean.values[i] = (float)means[modality][offset + i] / CF_MEAN_UNIT;
    return mean;
}

/* Every block as it is measured, with a weight of 1. */
static CfModel *plain_model(const char *method, const CfRecipe *recipe) {
    CfModel *model = cf_model_new(method, recipe);
    model->modality_count = MODALITIES;
    for (int m = 0; m < MODALITIES; m++) {
        CfModality *modality = &model->modalities[m];
        g_strlcpy(modality->name, modalities[m].name, sizeof modality->name);
        cf_model_describe_by_name(model, m);
        modality->part_count = recipe->block_count;
        size_t offset = 0;
        for (int b = 0; b < recipe->block_count; b++) {
            size_t length = cf_feature_length(&recipe->blocks[b]);
            modality->parts[b] =
                (CfPart){.offset = offset, .weight = 1, .projection.inputs = length};
            offset += length;
        }
    }
    return model;
}

static void set_calibrations(CfModel *model, const Measured *measured) {
    for (; measured->first; measured++) {
        int first = cf_model_modality(model, measured->first, NULL);
        int second = cf_model_modality(model, measured->second, NULL);
        model->calibration[first][second] = model->calibration[second][first] =
            cf_calibration_of_moments(measured->pairs, measured->mean, measured->deviation);
    }
}

static CfModel *sealed(CfModel *model, GError **error) {
    if (!cf_model_seal(model, error))
        g_clear_pointer(&model, cf_model_free);
    return model;
}

CfModel *cf_untrained_model(const CfRecipe *recipe, GError **error) {
    CfModel *model = plain_model("built-in", recipe);
    int networks = recipe->block_count - 1;
    for (int m = 0; m < MODALITIES; m++)
        for (int b = 0; b < recipe->block_count; b++) {
            CfPart *part = &model->modalities[m].parts[b];
            part->projection.mean = stored_mean(&recipe->blocks[b], m);
            /* A lone network stands for both. */
            part->weight = b > 0 && networks == 1 ? (float)G_SQRT2 : modalities[m].weights[b];
        }
    if (networks == 2)
        set_calibrations(model, built_in_calibrations);
    return sealed(model, error);
}

CfModel *cf_built_in_model(const char *network, GError **error) {
    CfRecipe recipe;
    return cf_built_in_recipe(network, &recipe, error) ? cf_untrained_model(&recipe, error) : NULL;
}

CfModel *cf_network_model(const char *network, GError **error) {
    CfRecipe recipe = {.detector = CF_DETECTOR_YUNET, .block_count = 1};
    return cf_network_spec_read(network, &recipe.blocks[0], error)
               ? sealed(plain_model("network", &recipe), error)
               : NULL;
}

CfModel *cf_basic_model(GError **error) {
    CfRecipe recipe = gradient_recipe(CF_DETECTOR_DLIB);
    CfModel *model = plain_model("basic", &recipe);
    set_calibrations(model, basic_calibrations);
    return sealed(model, error);
}
