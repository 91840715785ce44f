#include "tests/learn/toy.h"

#include "core/trainer/learn/grid.h"

#include <math.h>

enum { HIDDEN = 8 };

CfMatrix toy_matrix(size_t rows, size_t columns, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    CfMatrix matrix = cf_matrix_new(rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        matrix.values[i] = (float)g_rand_double_range(random, -1, 1);
    return matrix;
}

static int samples_of(ToyShape shape, int person) {
    return (shape.each + (shape.uneven ? person % 3 : 0)) * shape.modalities;
}

CfSamples toy_samples(ToyShape shape) {
    size_t rows = 0, row = 0;
    for (int person = 0; person < shape.people; person++)
        rows += samples_of(shape, person);
    CfSamples samples = cf_samples_new(rows, shape.length);
    samples.subject_count = shape.people;
    samples.modality_count = shape.modalities;
    for (int m = 0; m < shape.modalities; m++)
        g_snprintf(samples.modality_names[m], CF_NAME_SIZE, "kind-%d", m);

    g_auto(CfMatrix) hidden = toy_matrix(shape.people, HIDDEN, 1);
    g_auto(CfMatrix) maps = toy_matrix(HIDDEN, shape.length * shape.modalities, 2);
    g_auto(CfMatrix) views = cf_matrix_product(&hidden, &maps);
    g_auto(CfMatrix) noise = toy_matrix(rows, shape.length, 3);
    cf_matrix_add(&samples.features, 0, 0, shape.noise, &noise);
    for (int person = 0; person < shape.people; person++)
        for (int i = 0; i < samples_of(shape, person); i++, row++) {
            float *values = cf_matrix_row(&samples.features, row);
            int modality = samples.modalities[row] = i % shape.modalities;
            samples.subjects[row] = person;
            cf_add_scaled(values, 1, cf_matrix_row(&views, person) + modality * shape.length,
                          shape.length);
            cf_normalize(values, shape.length);
        }
    return samples;
}

CfRecipe toy_recipe(int bands, int rows, int columns) {
    enum { CELL = 8 };
    CfRecipe recipe = {.block_count = 1, .band_count = bands > 1 ? bands : 0};
    recipe.blocks[0] =
        (CfFeature){.crop = cf_crop_by_eyes(columns * CELL, rows * CELL, 4, 4), .cell = CELL};
    for (int band = 0; band < recipe.band_count; band++)
        g_snprintf(recipe.bands[band], CF_NAME_SIZE, "band-%d", band);
    return recipe;
}

ToyFit *toy_fit(const char *method_name, const char *settings, const CfSamples *samples,
                const CfRecipe *recipe) {
    g_autoptr(GError) error = NULL;
    const CfMethod *method = cf_method_named(method_name, NULL);
    g_auto(GStrv) list = g_strsplit(settings, " ", -1);
    CfGrid grid;
    assert_ok(cf_grid_read(method, &(CfTrainOptions){.settings = (const char *const *)list}, &grid,
                           &error));
    CfSettings point = cf_grid_point(&grid, 0);
    ToyFit *fit = g_new0(ToyFit, 1);
    fit->recipe = recipe ? *recipe : toy_recipe(1, 1, (int)samples->features.columns);
    fit->problem = cf_problem_new(samples, &fit->recipe, &point);
    assert_ok(method->fit(fit->problem, fit->of, &error));
    for (int m = 0; m < samples->modality_count; m++)
        fit->of[m].inputs = samples->features.columns;
    return fit;
}

void toy_fit_free(ToyFit *fit) {
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        cf_projection_clear(&fit->of[m]);
    cf_problem_free(fit->problem);
    g_free(fit);
}

CfMatrix toy_outputs(const ToyFit *fit, int modality) {
    return cf_projection_apply(&fit->of[modality], &fit->problem->of[modality].features);
}

double toy_dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

void assert_matrix_near(const CfMatrix *actual, const CfMatrix *expected, double tolerance) {
    ck_assert_uint_eq(actual->rows, expected->rows);
    ck_assert_uint_eq(actual->columns, expected->columns);
    for (size_t i = 0; i < actual->rows * actual->columns; i++)
        if (!(fabsf(actual->values[i] - expected->values[i]) <= tolerance))
            ck_abort_msg("entry %zu is %g, not %g", i, actual->values[i], expected->values[i]);
}

void assert_smallest_eigenvectors(const CfMatrix *vectors, const CfMatrix *left,
                                  const CfMatrix *right, double tolerance) {
    g_autoptr(GError) error = NULL;
    g_auto(CfEigen) spectrum = {0};
    assert_ok(cf_eigen_solve(left, right, CF_SMALLEST_FIRST, SIZE_MAX, &spectrum, &error));
    double scale = fmax(fabs(spectrum.values[0]), fabs(spectrum.values[left->rows - 1]));
    g_auto(CfMatrix) lefts = cf_matrix_dots(vectors, left);
    g_auto(CfMatrix) rights = cf_matrix_dots(vectors, right);
    ck_assert_uint_gt(vectors->rows, 0);
    for (size_t i = 0; i < vectors->rows; i++) {
        float *residual = cf_matrix_row(&lefts, i), *along = cf_matrix_row(&rights, i);
        cf_add_scaled(residual, (float)-spectrum.values[i], along, left->rows);
        ck_assert_double_lt(cf_normalize(residual, left->rows),
                            tolerance * scale * cf_normalize(along, left->rows));
    }
}
