#include "core/runtime/model/built_in.h"

#include "core/runtime/feature/network_spec.h"
#include "core/runtime/feature/presets.h"
#include "core/runtime/linalg/algebra.h"
#include "core/runtime/model/drift.h"
#include "core/runtime/model/layout.h"

#include <string.h>

enum { GRADIENTS = 384, NETWORKS = 3, MODALITIES = 3 };

static const char *const MODALITY_NAMES[MODALITIES] = {"photo", "sketch", "nir"};

/* In the order in which `crossface train` tunes them. */
static const char *const NETWORK_NAMES[NETWORKS] = {"retail-0095", "mobilefacenet", "sface"};

/* For each modality. Gradients find the outline that a traced sketch keeps, and have the largest
 * weight that costs nothing on other photos. SFace is the weakest on small infrared faces. */
static const float GRADIENT_WEIGHTS[MODALITIES] = {0.3f, 1.8f, 0};
static const float NETWORK_WEIGHTS[MODALITIES][NETWORKS] = {
    {0.8f, 1, 0.8f}, {0.65f, 1, 0.75f}, {1, 1, 0.4f}};

/* A sketch is measured with its mirror image: the networks' blocks are then the same for both, and
 * the gradients keep (1 - 0.4) / (1 + 0.4) of what differs, which is mostly the photo's pose. */
static const float SKETCH_GRADIENT_MIRROR = 0.4f, SKETCH_NETWORK_MIRROR = 1;

/* Rows as long as the block. For a modality they are its mean and then its style directions, and
 * for "drift" the block's part of the means that cf_drift_set_axes() takes. */
static const struct {
    const char *block, *kind;
    size_t rows;
    const int16_t *values;
} statistics[] = {
#include "core/runtime/model/statistics.inc"
};

typedef struct {
    const char *first, *second;
    double pairs, mean, deviation; /* of strangers' atanh(score) */
} Measured;

/* Priors, which lie between the training sets' means and deviations:
 *
 *   photo, photo     LFW 0.02, 0.064       CUHK 0.12, 0.096
 *   photo, sketch    FS2K 0, 0.037         CUHK 0.07, 0.054
 *   sketch, sketch   FS2K 0, 0.066         CUHK 0.12, 0.098
 *   photo, nir       RAP3DF 0, 0.063       against LFW 0, 0.058
 *   nir, nir         RAP3DF 0, 0.08
 *
 * The basic model's are CUHK's. */
static const Measured built_in_priors[] = {
    {"photo", "photo", 499500, 0.03, 0.072},
    {"photo", "sketch", 7656, 0.02, 0.043},
    {"sketch", "sketch", 3828, 0.06, 0.09},
    {"photo", "nir", 49033, 0, 0.062},
    {"nir", "nir", 24407, 0, 0.085},
    {"sketch", "nir", 19712, 0, 0.034},
    {NULL},
};
static const Measured basic_priors[] = {
    {"photo", "photo", 3828, 0.637, 0.121},
    {"photo", "sketch", 7656, 0.634, 0.105},
    {"sketch", "sketch", 3828, 0.695, 0.139},
    {NULL},
};

/* What is assumed of strangers in a network that joins the three, until it is calibrated. */
static const double JOINED_MEAN = 0.5, JOINED_DEVIATION = 0.2, JOINED_PAIRS = 100;

static CfRecipe gradient_recipe(CfDetectorKind detector) {
    CfRecipe recipe = cf_recipe_new(detector);
    cf_feature_named("gradient", NULL, &recipe.blocks[CF_GRADIENT_BLOCK], NULL);
    return recipe;
}

static bool add_network(CfRecipe *recipe, const char *name, GError **error) {
    if (recipe->block_count == CF_MAX_BLOCKS)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "a model holds at most %d networks",
                       CF_MAX_BLOCKS - 1);
    if (!*name)
        return cf_fail(error, CF_ERROR_INVALID, "the list of networks has an empty name");
    CfFeature *block = &recipe->blocks[recipe->block_count];
    if (!cf_network_spec_read(name, block, error))
        return false;
    for (const CfFeature *earlier = recipe->blocks; earlier < block; earlier++)
        if (g_str_equal(earlier->network.sha256, block->network.sha256) &&
            g_str_equal(earlier->network.bin_sha256, block->network.bin_sha256))
            return cf_fail(error, CF_ERROR_INVALID, "the list of networks has %s twice", name);
    cf_recipe_branch(recipe, "sketch", recipe->block_count++)->mirror = SKETCH_NETWORK_MIRROR;
    return true;
}

static bool add_networks(CfRecipe *recipe, const char *name, GError **error) {
    if (g_ascii_strcasecmp(name, "built-in") != 0)
        return add_network(recipe, name, error);
    for (int i = 0; i < NETWORKS; i++)
        if (!add_network(recipe, NETWORK_NAMES[i], error))
            return false;
    return true;
}

bool cf_built_in_recipe(const char *networks, CfRecipe *recipe, GError **error) {
    *recipe = gradient_recipe(CF_DETECTOR_YUNET);
    recipe->blocks[CF_GRADIENT_BLOCK].frequencies = GRADIENTS;
    cf_recipe_branch(recipe, "sketch", CF_GRADIENT_BLOCK)->mirror = SKETCH_GRADIENT_MIRROR;
    g_autofree char *choice = cf_network_choice(networks);
    if (!networks)
        return add_networks(recipe, choice ? choice : "built-in", error);
    g_auto(GStrv) names = g_strsplit(*choice ? choice : ",", ",", -1);
    for (char **name = names; *name; name++)
        if (!add_networks(recipe, g_strstrip(*name), error))
            return false;
    return true;
}

const char *cf_built_in_block_name(const CfFeature *block) {
    if (block->kind == CF_FEATURE_NETWORK)
        return cf_network_spec_name(&block->network);
    return block->kind == CF_FEATURE_GRADIENT && block->frequencies == GRADIENTS ? "gradient"
                                                                                 : NULL;
}

/* Its rows from `first` on, and at most `most`; empty where nothing is known. */
static CfMatrix statistic(const CfFeature *block, const char *kind, size_t first, size_t most) {
    const char *name = cf_built_in_block_name(block);
    for (size_t i = 0; name && i < G_N_ELEMENTS(statistics); i++) {
        if (!g_str_equal(statistics[i].block, name) || !g_str_equal(statistics[i].kind, kind) ||
            statistics[i].rows <= first)
            continue;
        CfMatrix rows =
            cf_matrix_new(MIN(statistics[i].rows - first, most), cf_feature_length(block));
        for (size_t at = 0; at < rows.rows * rows.columns; at++)
            rows.values[at] =
                (float)statistics[i].values[first * rows.columns + at] / CF_STATISTICS_UNIT;
        return rows;
    }
    return (CfMatrix){0};
}

void cf_add_built_in_axes(CfModel *model) {
    const CfModality *photo = &model->modalities[cf_model_gallery_modality(model)];
    g_auto(CfMatrix) means = cf_matrix_new(CF_DRIFT_AXES, model->dimension);
    bool found = false;
    size_t column = 0;
    for (int b = 0; photo->part_count == model->recipe.block_count && b < photo->part_count; b++) {
        const CfProjection *projection = &photo->parts[b].projection;
        g_auto(CfMatrix) own = statistic(&model->recipe.blocks[b], "drift", 0, CF_DRIFT_AXES);
        if (own.rows && projection->kind == CF_PROJECTION_LINEAR && !projection->weights.rows &&
            projection->mean.columns == own.columns) {
            cf_matrix_add(&means, 0, column, photo->parts[b].weight, &own);
            found = true;
        }
        column += cf_projection_outputs(projection);
    }
    if (found)
        cf_drift_set_axes(model, &means);
}

/* Every block as it is measured, with a weight of 1. */
static CfModel *plain_model(const char *method, const CfRecipe *recipe) {
    CfModel *model = cf_model_new(method, recipe);
    model->modality_count = MODALITIES;
    for (int m = 0; m < MODALITIES; m++) {
        CfModality *modality = &model->modalities[m];
        g_strlcpy(modality->name, MODALITY_NAMES[m], sizeof modality->name);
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

/* Its place among the three, or -1. */
static int network_number(const CfFeature *block) {
    const char *name = cf_built_in_block_name(block);
    for (int i = 0; i < NETWORKS; i++)
        if (g_strcmp0(name, NETWORK_NAMES[i]) == 0)
            return i;
    return -1;
}

static float fourth_power(float value) {
    return value * value * value * value;
}

/* A user's network counts as much as the best of the three. A block adds about its weight to the
 * fourth to the variance of a score, and the gradients keep their share of that beside any
 * networks.
 */
static void weigh_blocks(const CfRecipe *recipe, int m, CfPart *parts) {
    float usual = 0, present = 0;
    for (int i = 0; i < NETWORKS; i++)
        usual += fourth_power(NETWORK_WEIGHTS[m][i]);
    for (int b = CF_GRADIENT_BLOCK + 1; b < recipe->block_count; b++) {
        int number = network_number(&recipe->blocks[b]);
        parts[b].weight = number < 0 ? 1 : NETWORK_WEIGHTS[m][number];
        present += fourth_power(parts[b].weight);
    }
    parts[CF_GRADIENT_BLOCK].weight = GRADIENT_WEIGHTS[m] * sqrtf(sqrtf(present / usual));
}

/* The part of a score between two modalities that comes from the user's own networks. */
static double joined_share(const CfModel *model, int first, int second) {
    double joined = 0, first_length = 0, second_length = 0;
    for (int b = 0; b < model->recipe.block_count; b++) {
        double one = model->modalities[first].parts[b].weight;
        double other = model->modalities[second].parts[b].weight;
        if (b != CF_GRADIENT_BLOCK && network_number(&model->recipe.blocks[b]) < 0)
            joined += one * other;
        first_length += one * one;
        second_length += other * other;
    }
    return joined / sqrt(first_length * second_length);
}

/* A joined network is added as if it erred just when the others do, which is the worst case. */
static void set_priors(CfModel *model, const Measured *prior) {
    for (; prior->first; prior++) {
        int first = cf_model_modality(model, prior->first, NULL);
        int second = cf_model_modality(model, prior->second, NULL);
        double joined = joined_share(model, first, second);
        model->calibration[first][second] = model->calibration[second][first] =
            cf_calibration_of_moments(joined > 0 ? JOINED_PAIRS : prior->pairs,
                                      prior->mean + joined * (JOINED_MEAN - prior->mean),
                                      prior->deviation +
                                          joined * (JOINED_DEVIATION - prior->deviation));
    }
}

static CfModel *sealed(CfModel *model, GError **error) {
    if (!cf_model_seal(model, error))
        g_clear_pointer(&model, cf_model_free);
    return model;
}

CfModel *cf_untrained_model(const CfRecipe *recipe, GError **error) {
    CfModel *model = plain_model("built-in", recipe);
    int known = 0;
    for (int b = 0; b < recipe->block_count; b++) {
        known += network_number(&recipe->blocks[b]) >= 0;
        for (int m = 0; m < MODALITIES; m++) {
            CfProjection *projection = &model->modalities[m].parts[b].projection;
            projection->mean = statistic(&recipe->blocks[b], MODALITY_NAMES[m], 0, 1);
            projection->style = statistic(&recipe->blocks[b], MODALITY_NAMES[m], 1, SIZE_MAX);
        }
    }
    for (int m = 0; m < MODALITIES; m++)
        weigh_blocks(recipe, m, model->modalities[m].parts);
    if (known == NETWORKS)
        set_priors(model, built_in_priors);
    if ((model = sealed(model, error)))
        cf_add_built_in_axes(model);
    return model;
}

CfModel *cf_built_in_model(const char *networks, GError **error) {
    CfRecipe recipe;
    return cf_built_in_recipe(networks, &recipe, error) ? cf_untrained_model(&recipe, error) : NULL;
}

CfModel *cf_network_model(const char *network, GError **error) {
    CfRecipe recipe = cf_recipe_new(CF_DETECTOR_YUNET);
    return cf_network_spec_read(network, &recipe.blocks[0], error)
               ? sealed(plain_model("network", &recipe), error)
               : NULL;
}

CfModel *cf_basic_model(GError **error) {
    CfRecipe recipe = gradient_recipe(CF_DETECTOR_DLIB);
    CfModel *model = plain_model("basic", &recipe);
    set_priors(model, basic_priors);
    return sealed(model, error);
}
