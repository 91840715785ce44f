/* The default recipe. It starts from the built-in model, and leaves the embedding of photos in the
 * built-in blocks as it is. So each probe modality learns by itself how to meet them, and the
 * modalities that the set lacks go on scoring exactly as they did.
 *
 * After joining aliases (aliases.h), each probe modality is paired with the photos (pairing.h),
 * gets its linear steps (linear.h), and then perhaps tuned branches (branch.h). The held-out pairs
 * that decided on those also give its estimate and calibration (estimate.h). */
#include "core/runtime/model/built_in.h"
#include "core/runtime/model/layout.h"
#include "core/trainer/fusion/aliases.h"
#include "core/trainer/fusion/branch.h"
#include "core/trainer/fusion/estimate.h"
#include "core/trainer/fusion/whitening.h"
#include "core/trainer/learn/fitting.h"
#include "core/trainer/learn/grid.h"
#include "core/trainer/learn/held_out.h"

extern const CfMethod cf_fusion;

static const CfParameter EPOCHS = {"epochs",
                                   "passes over the pairs that tune each branch; 0 for none",
                                   .default_value = 12, .minimum = 0, .maximum = 1000};

typedef struct {
    CfSamples *samples; /* a copy, in which a tuned branch replaces its features */
    const CfTrainOptions *options;
    const CfModel *built_in;
    CfModel *model; /* its first modalities are those of the samples */
    int gallery;    /* the modality that is enrolled */
    double epochs;
    const int *people; /* for each subject, with aliases joined */
    bool changed[CF_MAX_MODALITIES];
} Fusion;

static int gallery_modality(const CfSamples *samples) {
    for (int m = 0; m < samples->modality_count; m++)
        if (cf_is_photo(samples->modality_names[m]))
            return m;
    return 0;
}

/* The built-in modality that the model's number `index` starts as, or -1 for a new one. */
static int built_in_named(const Fusion *fusion, int index, const char *name) {
    int known = cf_model_modality(fusion->built_in, name, NULL);
    return known < 0 && index == fusion->gallery
               ? cf_model_modality(fusion->built_in, "photo", NULL)
               : known;
}

static int built_in_modality(const Fusion *fusion, int index) {
    return built_in_named(fusion, index, fusion->model->modalities[index].name);
}

/* A new modality gets a sketch's weights, and no mean until its pictures give one. */
static void add_untrained(Fusion *fusion, const char *name) {
    int index = fusion->model->modality_count++;
    CfModality *modality = &fusion->model->modalities[index];
    int known = built_in_named(fusion, index, name);
    int pattern = known < 0 ? cf_model_modality(fusion->built_in, "sketch", NULL) : known;
    *modality = cf_modality_copy(&fusion->built_in->modalities[pattern]);
    g_strlcpy(modality->name, name, sizeof modality->name);
    cf_model_describe_by_name(fusion->model, index);
    for (int b = 0; known < 0 && b < modality->part_count; b++) {
        cf_matrix_clear(&modality->parts[b].projection.mean);
        cf_matrix_clear(&modality->parts[b].projection.style);
    }
}

/* A network of the user's own has no means. All modalities start from that of the set's photos. */
static void centre_raw_networks(CfModel *built_in, const CfSamples *samples) {
    g_auto(CfSamples) photos =
        cf_samples_with(samples, samples->modalities, gallery_modality(samples));
    for (int b = 0; b < built_in->recipe.block_count; b++)
        if (cf_model_block_is_raw(built_in, b))
            for (CfModality *m = built_in->modalities;
                 m < built_in->modalities + built_in->modality_count; m++)
                m->parts[b].projection.mean = cf_part_mean(&m->parts[b], &photos.features);
}

static bool start_model(Fusion *fusion, GError **error) {
    CfModel *model = fusion->model;
    for (int m = 0; m < fusion->samples->modality_count; m++)
        add_untrained(fusion, fusion->samples->modality_names[m]);
    for (int m = 0; m < fusion->built_in->modality_count; m++) {
        const char *name = fusion->built_in->modalities[m].name;
        if (cf_model_modality(model, name, NULL) < 0 && model->modality_count < CF_MAX_MODALITIES)
            add_untrained(fusion, name);
    }
    model->drift_axes = cf_matrix_copy(&fusion->built_in->drift_axes);
    cJSON_AddObjectToObject(model->notes, "settings");
    cJSON_AddArrayToObject(model->notes, "estimates");
    return cf_model_check(model, error);
}

static int *find_people(const Fusion *fusion) {
    const CfSamples *samples = fusion->samples;
    g_auto(CfSamples) photos = cf_samples_with(samples, samples->modalities, fusion->gallery);
    g_auto(CfMatrix) embeddings =
        cf_model_project(fusion->model, fusion->gallery, &photos.features);
    int *people = cf_find_aliases(&embeddings, photos.subjects, samples->subject_count);
    int aliases = 0;
    for (int subject = 0; subject < samples->subject_count; subject++)
        aliases += people[subject] != subject;
    if (aliases)
        cJSON_AddNumberToObject(fusion->model->notes, "aliases", aliases);
    return people;
}

static void note_fit(Fusion *fusion, int modality, const CfLinearFit *fit,
                     const CfBranchFit *branch, const CfModality *untrained) {
    CfModel *model = fusion->model;
    const CfModality *gallery = &model->modalities[fusion->gallery];
    g_autofree char *steps =
        g_strdup_printf("%s and %s%s%s", fit->whitened ? "whitened" : "not whitened",
                        branch->reason ? "not tuned (" : "tuned",
                        branch->reason ? branch->reason : "", branch->reason ? ")" : "");
    cJSON_AddStringToObject(cJSON_GetObjectItem(model->notes, "settings"), untrained->name, steps);
    if (fit->rounds == 0)
        return;
    CfScoring trained = cf_scoring(&fit->pairs, &fit->modality, gallery);
    CfScoring built_in = cf_scoring(&fit->untrained_pairs, untrained, gallery);
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_GetObjectItem(model->notes, "estimates"), entry);
    cJSON_AddStringToObject(entry, "probe", untrained->name);
    cJSON_AddStringToObject(entry, "gallery", gallery->name);
    cf_estimate(&trained, &built_in, entry);
    model->calibration[modality][fusion->gallery] = model->calibration[fusion->gallery][modality] =
        cf_estimate_calibration(&trained, fit->rounds);
}

static void keep_branches(Fusion *fusion, int modality, const CfBranchFit *branch,
                          const CfSamples *probes) {
    CfSamples *samples = fusion->samples;
    CfRecipe *recipe = &fusion->model->recipe;
    for (int b = 0; b < recipe->block_count; b++)
        if (branch->weights[b])
            cf_recipe_branch(recipe, samples->modality_names[modality], b)->weights =
                g_bytes_ref(branch->weights[b]);
    for (size_t row = 0, next = 0; row < samples->features.rows; row++)
        if (samples->modalities[row] == modality)
            memcpy(cf_matrix_row(&samples->features, row), cf_matrix_row(&probes->features, next++),
                   samples->features.columns * sizeof(float));
}

static bool train_modality(Fusion *fusion, int index, GError **error) {
    CfModality *modality = &fusion->model->modalities[index];
    g_auto(CfPairing) pairing =
        cf_pairing_new(fusion->samples, fusion->people, index, fusion->gallery, modality,
                       &fusion->model->modalities[fusion->gallery]);
    for (int b = 0; built_in_modality(fusion, index) < 0 && b < modality->part_count; b++)
        cf_centre_part(&pairing, &modality->parts[b]);
    g_auto(CfLinearFit) fit;
    g_auto(CfBranchFit) branch = {0};
    CfBranchTask task = {&fusion->model->recipe, fusion->options, fusion->epochs};
    if (!cf_linear_fit(&pairing, fusion->options->seed, &fit, error) ||
        !cf_branch_fit(&task, &pairing, &fit, &branch, error))
        return false;
    if (!branch.reason)
        keep_branches(fusion, index, &branch, &pairing.probes);
    note_fit(fusion, index, &fit, &branch, modality);
    fusion->changed[index] =
        !branch.reason || fit.whitened || built_in_modality(fusion, index) < 0 ||
        fit.modality.parts[CF_GRADIENT_BLOCK].weight != modality->parts[CF_GRADIENT_BLOCK].weight;
    cf_modality_clear(modality);
    *modality = cf_modality_copy(&fit.modality);
    return true;
}

/* Strangers among the training pictures themselves, for the pairs that no fold has measured. */
static void score_samples(const Fusion *fusion, CfHeldOut *scores) {
    CfSamples joined = *fusion->samples;
    g_autofree int *people = joined.subjects = g_new(int, joined.features.rows);
    for (size_t row = 0; row < joined.features.rows; row++)
        people[row] = fusion->people[fusion->samples->subjects[row]];
    cf_held_out_add(scores, fusion->model, &joined);
}

/* A pair that scores as in the built-in model keeps its calibration, and so does one of which the
 * set says nothing. */
static void complete_calibration(Fusion *fusion) {
    CfModel *model = fusion->model;
    g_auto(CfHeldOut) on_samples = {0};
    score_samples(fusion, &on_samples);
    for (int a = 0; a < model->modality_count; a++)
        for (int b = 0; b < model->modality_count; b++) {
            CfCalibration *own = &model->calibration[a][b];
            if (own->pairs <= 0)
                *own = cf_held_out_calibration(&on_samples, a, b);
            int first = built_in_modality(fusion, a), second = built_in_modality(fusion, b);
            if (first < 0 || second < 0 || fusion->built_in->calibration[first][second].pairs <= 0)
                continue;
            if (own->pairs <= 0 || !(fusion->changed[a] || fusion->changed[b]))
                *own = fusion->built_in->calibration[first][second];
        }
}

static CfModel *train(const CfSamples *samples, const CfRecipe *recipe,
                      const CfTrainOptions *options, GError **error) {
    CfGrid grid;
    if (!cf_grid_read(&cf_fusion, options, &grid, error) ||
        !cf_check_samples(&cf_fusion, samples, error))
        return NULL;
    if (grid.size > 1)
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "epochs takes one value, since a branch is tuned only once");
    g_auto(CfSamples) copy = cf_samples_copy(samples);
    g_autoptr(CfModel) built_in = cf_untrained_model(recipe, error);
    g_autoptr(CfModel) model = cf_model_new(cf_fusion.name, recipe);
    Fusion fusion = {
        &copy, options, built_in, model, gallery_modality(samples), grid.of[0].values[0]};
    if (!built_in)
        return NULL;
    centre_raw_networks(built_in, samples);
    if (!start_model(&fusion, error))
        return NULL;
    g_autofree int *people = find_people(&fusion);
    fusion.people = people;
    for (int m = 0; m < samples->modality_count; m++)
        if (m != fusion.gallery && !train_modality(&fusion, m, error))
            return NULL;
    complete_calibration(&fusion);
    if (!memchr(fusion.changed, true, sizeof fusion.changed))
        cJSON_AddTrueToObject(model->notes, "learned_nothing");
    cf_note_samples(samples, options->seed, model->notes);
    return cf_model_seal(model, error) ? g_steal_pointer(&model) : NULL;
}

const CfMethod cf_fusion = {
    .name = "fusion",
    .summary = "the default: tuned network branches and whitening for each probe modality",
    .parameter_count = 1,
    .parameters = &EPOCHS,
    .recipe = cf_built_in_recipe,
    .train = train,
};
