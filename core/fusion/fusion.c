/* The default recipe: the built-in model's two blocks, each whitened as far as held-out people
 * show that it helps, and weighted for each modality. */
#include "core/fusion/estimate.h"
#include "core/learn/validation.h"

extern const CfMethod cf_fusion;

static bool fit_parts(const CfSamples *samples, const CfChoice *choice, CfModel *model,
                      GError **error) {
    for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++) {
        g_auto(CfWhitening) whitening = cf_whitening_learn(samples, &model->recipe, b);
        CfPart parts[CF_MAX_MODALITIES];
        if (!cf_whitening_parts(&whitening, choice->strengths[b], parts, error))
            return false;
        for (int m = 0; m < samples->modality_count; m++) {
            parts[m].weight = b == CF_NETWORK_BLOCK ? choice->network_weights[m] : 1;
            model->modalities[m].parts[b] = parts[m];
        }
    }
    model->modality_count = samples->modality_count;
    for (int m = 0; m < samples->modality_count; m++) {
        g_strlcpy(model->modalities[m].name, samples->modality_names[m], CF_NAME_SIZE);
        model->modalities[m].part_count = CF_BUILT_IN_BLOCKS;
    }
    return cf_model_seal(model, error);
}

static void note_choice(const CfSamples *samples, const CfChoice *choice, CfModel *model) {
    cJSON *settings = cJSON_AddObjectToObject(model->notes, "settings");
    for (int b = 0; b < CF_BUILT_IN_BLOCKS; b++)
        cJSON_AddStringToObject(settings, cf_feature_names[model->recipe.blocks[b].kind],
                                cf_strength_names[choice->strengths[b]]);
    for (int m = 0; m < samples->modality_count; m++) {
        g_autofree char *name = g_strconcat("network weight of ", samples->modality_names[m], NULL);
        cJSON_AddNumberToObject(settings, name, choice->network_weights[m]);
    }
}

static CfModel *train(const CfSamples *samples, const CfRecipe *recipe,
                      const CfTrainOptions *options, GError **error) {
    if (!cf_check_samples(&cf_fusion, samples, error))
        return NULL;
    g_autoptr(CfEvidence) evidence =
        cf_evidence_gather(samples, recipe, options->seed, options->progress, error);
    if (!evidence)
        return NULL;
    CfChoice choice = cf_choice_best(samples, evidence);
    g_autoptr(CfModel) model = cf_model_new(cf_fusion.name, recipe);
    if (!fit_parts(samples, &choice, model, error))
        return NULL;
    note_choice(samples, &choice, model);
    cf_note_samples(samples, options->seed, model->notes);
    cf_estimate(samples, evidence, &choice, model);
    return g_steal_pointer(&model);
}

const CfMethod cf_fusion = {
    .name = "fusion",
    .summary = "the default: gradients and a network, whitened within people; tunes itself",
    .features = "gradient+network",
    .recipe = cf_built_in_recipe,
    .train = train,
};
