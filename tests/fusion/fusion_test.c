#include "core/fusion/whitening.h"
#include "core/model/built_in.h"
#include "core/model/decision.h"
#include "tests/learn/toy.h"

#include <math.h>

enum { BLOCK = 48, LENGTH = 2 * BLOCK, NUISANCES = 3, PHOTO = 0, SKETCH = 1 };

/* A picture is its person's vector, plus noise, plus what training can remove: its modality's own
 * offset and a few directions of strong nuisance. */
typedef struct {
    int people, each;
    float removable;
    float noise[CF_BUILT_IN_BLOCKS];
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
    CfRecipe recipe = {.block_count = CF_BUILT_IN_BLOCKS};
    ck_assert(cf_feature_named("gradient", NULL, &recipe.blocks[0], NULL));
    recipe.blocks[0].frequencies = BLOCK;
    recipe.blocks[1] = (CfFeature){.kind = CF_FEATURE_NETWORK,
                                   .crop = recipe.blocks[0].crop,
                                   .network = {.sha256 = "unknown", .outputs = BLOCK}};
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
    CfDecision decision = cf_decide(model, SKETCH, (size_t[CF_MAX_MODALITIES]){1}, 0.01);
    ck_assert(decision.decided);
    *genuine = *impostor = 0;
    for (int a = 0; a < PEOPLE; a++)
        for (int b = 0; b < PEOPLE; b++)
            if (cf_dot(cf_matrix_row(&photos, 2 * a), cf_matrix_row(&sketches, 2 * b + 1), LENGTH) >
                decision.threshold)
                *(a == b ? genuine : impostor) += 1.0 / PEOPLE / (a == b ? 1 : PEOPLE - 1);
}

START_TEST(whitening_shrinks_nuisance_and_keeps_every_direction) {
    g_autoptr(GError) error = NULL;
    g_auto(CfSamples) samples = samples_of((World){8, 3, 1, {0.3f, 0.3f}, 1});
    CfRecipe recipe = toy_blocks();
    g_auto(CfWhitening) whitening = cf_whitening_learn(&samples, &recipe, CF_NETWORK_BLOCK);
    CfPart parts[2];
    assert_ok(cf_whitening_parts(&whitening, CF_STRONG, parts, &error));
    ck_assert_uint_eq(cf_projection_outputs(&parts[0].projection), BLOCK);
    g_auto(CfMatrix) metric = cf_matrix_scatter(&parts[0].projection.weights);
    for (int i = NUISANCES; i < BLOCK; i++)
        ck_assert_float_gt(cf_matrix_row(&metric, i)[i], 3 * metric.values[0]);
    cf_part_clear(&parts[0]);
    cf_part_clear(&parts[1]);
}
END_TEST

/* The widest over the narrowest spread of a picture's scores against the sketches. */
static double unevenness(const CfSamples *samples, CfStrength strength) {
    g_autoptr(GError) error = NULL;
    CfRecipe recipe = toy_blocks();
    g_auto(CfWhitening) whitening = cf_whitening_learn(samples, &recipe, CF_GRADIENT_BLOCK);
    CfPart parts[2];
    assert_ok(cf_whitening_parts(&whitening, strength, parts, &error));
    g_auto(CfSamples) sketches = cf_samples_with(samples, samples->modalities, SKETCH);
    g_auto(CfMatrix) probes = cf_part_apply(&parts[SKETCH], &sketches.features);
    g_auto(CfMatrix) photos = cf_part_apply(&parts[PHOTO], &samples->features);
    g_auto(CfMatrix) scores = cf_matrix_dots(&photos, &probes);
    double least = INFINITY, most = 0;
    for (size_t row = 0; row < scores.rows; row++) {
        float spread = cf_normalize(cf_matrix_row(&scores, row), scores.columns);
        least = MIN(least, spread);
        most = MAX(most, spread);
    }
    cf_part_clear(&parts[0]);
    cf_part_clear(&parts[1]);
    return most / least;
}

START_TEST(a_gauge_evens_out_how_much_photos_attract_probes) {
    g_auto(CfSamples) samples = samples_of((World){200, 1, 1, {0.3f, 0.3f}, 1});
    ck_assert_double_gt(unevenness(&samples, CF_STRONG), 1.2);
    ck_assert_double_lt(unevenness(&samples, CF_GAUGED), 1.1);
}
END_TEST

START_TEST(training_helps_new_people_and_its_rate_holds_for_them) {
    World world = {60, 1, 1, {0.6f, 0.6f}, 10 * _i};
    g_auto(CfSamples) samples = samples_of(world);
    g_autoptr(CfModel) model = train(&samples);
    ck_assert_str_eq(setting(model, "network"), "strong");
    ck_assert_double_gt(estimate(model, "verified"), estimate(model, "built_in_verified") + 0.3);
    double genuine, impostor;
    verify_new_people(model, world, &genuine, &impostor);
    ck_assert_double_gt(genuine, 0.9);
    ck_assert_double_lt(impostor, 0.015);

    g_autoptr(CfModel) again = train(&samples);
    ck_assert_str_eq(again->id, model->id);
}
END_TEST

START_TEST(the_better_block_gets_the_weight_and_photos_keep_theirs) {
    g_auto(CfSamples) samples = samples_of((World){60, 1, 0, {_i ? 4 : 1, _i ? 1 : 4}, 1});
    g_autoptr(CfModel) model = train(&samples);
    float photo = model->modalities[PHOTO].parts[CF_NETWORK_BLOCK].weight;
    float odds = photo * model->modalities[SKETCH].parts[CF_NETWORK_BLOCK].weight;
    ck_assert(_i ? odds > 2 : odds < 0.5);
    ck_assert_float_eq(photo, cf_built_in_network_weight("photo"));
}
END_TEST

START_TEST(where_there_is_nothing_to_learn_nothing_is) {
    g_auto(CfSamples) samples = samples_of((World){_i ? 10 : 3, 1, 0, {1, 1}, 1});
    g_autoptr(CfModel) model = train(&samples);
    ck_assert_str_eq(setting(model, "gradient"), "untrained");
    ck_assert_str_eq(setting(model, "network"), "untrained");
}
END_TEST

START_TEST(one_person_under_two_names_is_no_stranger) {
    World world = {20, 4, 0, {0.5f, 0.5f}, 1};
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
    tcase_add_test(tests, a_gauge_evens_out_how_much_photos_attract_probes);
    tcase_add_loop_test(tests, training_helps_new_people_and_its_rate_holds_for_them, 0, 3);
    tcase_add_loop_test(tests, the_better_block_gets_the_weight_and_photos_keep_theirs, 0, 2);
    tcase_add_loop_test(tests, where_there_is_nothing_to_learn_nothing_is, 0, 2);
    tcase_add_test(tests, one_person_under_two_names_is_no_stranger);
}
