#include "core/runtime/feature/presets.h"
#include "core/runtime/model/built_in.h"
#include "core/runtime/recogniser/decision.h"
#include "tests/learn/toy.h"

#include <math.h>

enum { BLOCK = 48, LENGTH = 2 * BLOCK, NUISANCES = 3, PHOTO = 0, SKETCH = 1 };
enum { NETWORK_BLOCK = 1, BLOCKS };

/* A picture is its person's vector, plus noise, plus what training can remove: its modality's own
 * offset and a few directions of strong nuisance. */
typedef struct {
    int people, each;
    float removable;
    float noise[BLOCKS];
    uint32_t seed;
} World;

static CfSamples samples_of(World world) {
    size_t rows = (size_t)world.people * world.each * 2;
    CfSamples samples = cf_samples_new(rows, LENGTH);
    samples.subject_count = world.people;
    samples.modality_count = 2;
    g_strlcpy(samples.modality_names[PHOTO], "photo", CF_NAME_SIZE);
    g_strlcpy(samples.modality_names[SKETCH], "sketch", CF_NAME_SIZE);
    g_auto(CfMatrix) offsets = toy_matrix(2, LENGTH, 1000);
    g_auto(CfMatrix) people = toy_matrix(world.people, LENGTH, world.seed);
    g_auto(CfMatrix) noise = toy_matrix(rows, LENGTH, world.seed + 1);
    for (size_t row = 0; row < rows; row++) {
        int modality = samples.modalities[row] = row % 2;
        int person = samples.subjects[row] = row / 2 / world.each;
        float *values = cf_matrix_row(&samples.features, row);
        for (int i = 0; i < LENGTH; i++) {
            float nuisance = i % BLOCK < NUISANCES ? 6 * world.removable : 0;
            values[i] = cf_matrix_row(&people, person)[i] +
                        world.removable * cf_matrix_row(&offsets, modality)[i] +
                        (world.noise[i / BLOCK] + nuisance) * cf_matrix_row(&noise, row)[i];
        }
        cf_normalize(values, BLOCK);
        cf_normalize(values + BLOCK, BLOCK);
    }
    return samples;
}

static CfRecipe toy_blocks(void) {
    CfRecipe recipe = {.block_count = BLOCKS};
    ck_assert(cf_feature_named("gradient", NULL, &recipe.blocks[0], NULL));
    recipe.blocks[0].frequencies = BLOCK;
    recipe.blocks[1] =
        (CfFeature){.kind = CF_FEATURE_NETWORK,
                    .crop = recipe.blocks[0].crop,
                    .network = {.file = "toy.onnx", .sha256 = "unknown", .outputs = BLOCK}};
    return recipe;
}

static CfModel *train(const CfSamples *samples) {
    g_autoptr(GError) error = NULL;
    CfRecipe recipe = toy_blocks();
    CfModel *model = cf_train(samples, &recipe, &(CfTrainOptions){0}, &error);
    assert_ok(model);
    return model;
}

static double estimate(const CfModel *model, const char *name) {
    return cJSON_GetNumberValue(
        cJSON_GetObjectItem(cJSON_GetObjectItem(model->notes, "estimates")->child, name));
}

static const char *setting(const CfModel *model, const char *name) {
    return cJSON_GetStringValue(
        cJSON_GetObjectItem(cJSON_GetObjectItem(model->notes, "settings"), name));
}

/* Of 300 new people: the shares of genuine and of impostor pairs that match at a rate of 1%. */
static void verify_new_people(const CfModel *model, World world, double *genuine,
                              double *impostor) {
    enum { PEOPLE = 300 };
    world = (World){PEOPLE, 1, world.removable, {world.noise[0], world.noise[1]}, world.seed + 50};
    g_auto(CfSamples) samples = samples_of(world);
    g_auto(CfMatrix) photos = cf_model_project(model, PHOTO, &samples.features);
    g_auto(CfMatrix) sketches = cf_model_project(model, SKETCH, &samples.features);
    double threshold = cf_pair_threshold(model, SKETCH, PHOTO, 0.01);
    *genuine = *impostor = 0;
    for (int a = 0; a < PEOPLE; a++)
        for (int b = 0; b < PEOPLE; b++)
            if (cf_dot(cf_matrix_row(&photos, 2 * a), cf_matrix_row(&sketches, 2 * b + 1), LENGTH) >
                threshold)
                *(a == b ? genuine : impostor) += 1.0 / PEOPLE / (a == b ? 1 : PEOPLE - 1);
}

START_TEST(whitening_shrinks_nuisance_and_keeps_every_direction) {
    g_auto(CfSamples) samples = samples_of((World){200, 1, 1, {0.3f, 0.3f}, 1});
    g_autoptr(CfModel) model = train(&samples);
    const CfMatrix *metric = &model->modalities[SKETCH].parts[NETWORK_BLOCK].projection.weights;
    ck_assert_uint_eq(metric->rows, BLOCK);
    for (int i = NUISANCES; i < BLOCK; i++)
        ck_assert_float_gt(cf_matrix_row(metric, i)[i], 3 * metric->values[0]);
}
END_TEST

START_TEST(photos_and_other_modalities_stay_as_in_the_built_in_model) {
    g_auto(CfSamples) samples = samples_of((World){60, 2, 1, {0.6f, 0.6f}, 1});
    g_autoptr(CfModel) model = train(&samples);
    g_autoptr(CfModel) built_in = cf_untrained_model(&model->recipe, NULL);
    /* The toy network is the user's own, so all modalities get the mean of its photos. */
    const CfMatrix *mean = &model->modalities[PHOTO].parts[NETWORK_BLOCK].projection.mean;
    ck_assert_uint_eq(mean->columns, BLOCK);
    for (int m = 0; m < built_in->modality_count; m++)
        built_in->modalities[m].parts[NETWORK_BLOCK].projection.mean = cf_matrix_copy(mean);
    const char *name = _i ? "nir" : "photo";
    int own = cf_model_modality(model, name, NULL);
    ck_assert_int_ge(own, 0);
    g_auto(CfMatrix) found = cf_model_project(model, own, &samples.features);
    g_auto(CfMatrix) expected =
        cf_model_project(built_in, cf_model_modality(built_in, name, NULL), &samples.features);
    ck_assert_mem_eq(found.values, expected.values, found.rows * LENGTH * sizeof(float));
}
END_TEST

START_TEST(training_helps_new_people_and_its_rate_holds_for_them) {
    World world = {300, 1, 1, {0.6f, 0.6f}, 10 * _i};
    g_auto(CfSamples) samples = samples_of(world);
    g_autoptr(CfModel) model = train(&samples);
    ck_assert(g_str_has_prefix(setting(model, "sketch"), "whitened"));
    ck_assert_double_gt(estimate(model, "verified"), estimate(model, "built_in_verified") + 0.3);
    double genuine, impostor;
    verify_new_people(model, world, &genuine, &impostor);
    ck_assert_double_gt(genuine, 0.85);
    ck_assert_double_lt(impostor, 0.015);

    g_autoptr(CfModel) again = train(&samples);
    ck_assert_str_eq(again->id, model->id);
}
END_TEST

/* With one photo a person, gradients that do well may only be following a traced outline. */
static const struct {
    World world;
    int change;
} weighings[] = {
    {{60, 2, 0, {1, 4}, 1}, 1}, {{60, 1, 0, {1, 4}, 1}, 0}, {{60, 1, 0, {4, 1}, 1}, -1}};

START_TEST(only_other_photos_can_raise_the_weight_of_gradients) {
    g_auto(CfSamples) samples = samples_of(weighings[_i].world);
    g_autoptr(CfModel) model = train(&samples);
    g_autoptr(CfModel) built_in = cf_untrained_model(&model->recipe, NULL);
    float ratio = model->modalities[SKETCH].parts[CF_GRADIENT_BLOCK].weight /
                  built_in->modalities[SKETCH].parts[CF_GRADIENT_BLOCK].weight;
    ck_assert_int_eq((ratio > 1.5f) - (ratio < 0.6f), weighings[_i].change);
}
END_TEST

START_TEST(where_there_is_nothing_to_learn_nothing_is) {
    g_auto(CfSamples) samples = samples_of((World){_i ? 10 : 3, 1, 0, {1, 1}, 1});
    g_autoptr(CfModel) model = train(&samples);
    ck_assert(g_str_has_prefix(setting(model, "sketch"), "not whitened"));
}
END_TEST

START_TEST(one_person_under_two_names_is_no_stranger) {
    World world = {80, 4, 0, {0.5f, 0.5f}, 1};
    g_auto(CfSamples) samples = samples_of(world);
    g_autoptr(CfModel) clean = train(&samples);
    ck_assert(!cJSON_HasObjectItem(clean->notes, "aliases"));
    for (size_t row = 0; row < samples.features.rows; row++)
        if (samples.subjects[row] < 6 && row % 8 >= 4)
            samples.subjects[row] += world.people;
    samples.subject_count += 6;
    g_autoptr(CfModel) model = train(&samples);
    ck_assert(cJSON_HasObjectItem(model->notes, "aliases"));
    ck_assert_double_gt(estimate(model, "verified"), 0.99);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, whitening_shrinks_nuisance_and_keeps_every_direction);
    tcase_add_loop_test(tests, photos_and_other_modalities_stay_as_in_the_built_in_model, 0, 2);
    tcase_add_loop_test(tests, training_helps_new_people_and_its_rate_holds_for_them, 0, 3);
    tcase_add_loop_test(tests, only_other_photos_can_raise_the_weight_of_gradients, 0,
                        G_N_ELEMENTS(weighings));
    tcase_add_loop_test(tests, where_there_is_nothing_to_learn_nothing_is, 0, 2);
    tcase_add_test(tests, one_person_under_two_names_is_no_stranger);
}
