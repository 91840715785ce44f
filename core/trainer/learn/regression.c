#include "core/trainer/learn/regression.h"

#include <math.h>

enum { MEDIAN_SAMPLES = 100 };
static const double LARGEST_MODEL = 2e9; /* bytes; cf_model_open() reads little more */

/* Adds Y' values to `out`, which has a row for each person, from `column` on. Its last row is
 * scratch.
 *
 * The scaled indicators are orthonormal, and in their coordinates the constant vector is
 * u = sqrt(sizes / N). A reflection along u + e_C takes it to the last axis, which is dropped. */
static void multiply_targets(const CfProblem *problem, const CfSamples *samples,
                             const CfMatrix *values, CfMatrix *out, size_t column) {
    g_autofree int *sizes = cf_class_sizes(&problem->all);
    double total = (double)problem->all.features.rows;
    size_t last = out->rows - 1, columns = values->columns;
    g_autofree float *along = g_new0(float, columns);
    for (size_t i = 0; i < values->rows; i++) {
        size_t c = samples->subjects[i];
        double scale = 1 / sqrt(sizes[c]);
        cf_add_scaled(cf_matrix_row(out, c) + column, (float)scale, cf_matrix_row(values, i),
                      columns);
        cf_add_scaled(along, (float)(1 / sqrt(total) + (c == last) * scale),
                      cf_matrix_row(values, i), columns);
    }
    double half_square = 1 + sqrt(sizes[last] / total);
    for (size_t c = 0; c < last; c++)
        cf_add_scaled(cf_matrix_row(out, c) + column,
                      (float)(-sqrt(sizes[c] / total) / half_square), along, columns);
}

CfMatrix cf_targets_times(const CfProblem *problem, const CfSamples *samples,
                          const CfMatrix *values) {
    CfMatrix product = cf_matrix_new(problem->all.subject_count, values->columns);
    multiply_targets(problem, samples, values, &product, 0);
    product.rows--;
    return product;
}

bool cf_prefers_features(const CfProblem *problem) {
    return problem->all.features.columns * problem->all.modality_count < problem->all.features.rows;
}

typedef struct {
    const CfProblem *problem;
    CfMatrix *joined;
} Joining;

static void join_modality(size_t modality, void *context) {
    const Joining *job = context;
    const CfSamples *samples = &job->problem->of[modality];
    multiply_targets(job->problem, samples, &samples->features, job->joined,
                     modality * samples->features.columns);
}

CfMatrix cf_targets_times_features(const CfProblem *problem) {
    const CfSamples *all = &problem->all;
    CfMatrix joined =
        cf_matrix_new(all->subject_count, all->features.columns * all->modality_count);
    cf_parallel_for_blas(all->modality_count, join_modality, &(Joining){problem, &joined});
    joined.rows--;
    if (joined.rows > joined.columns) {
        cf_matrix_replace(&joined, cf_matrix_scatter(&joined));
        cf_matrix_replace(&joined, cf_symmetric_root(&joined));
    }
    return joined;
}

static CfMatrix squared_distances(const CfMatrix *features) {
    CfMatrix square = cf_matrix_gram(features);
    g_autofree float *norms = g_new(float, square.rows);
    for (size_t i = 0; i < square.rows; i++)
        norms[i] = cf_matrix_row(&square, i)[i];
    for (size_t i = 0; i < square.rows; i++) {
        float *row = cf_matrix_row(&square, i);
        for (size_t j = 0; j < square.rows; j++)
            row[j] = MAX(norms[i] + norms[j] - 2 * row[j], 0);
    }
    return square;
}

bool cf_kernel_width(const CfProblem *problem, double multiple, float *sigma, GError **error) {
    const CfMatrix *features = &problem->all.features;
    size_t count = MIN(features->rows, MEDIAN_SAMPLES);
    g_auto(CfMatrix) some = cf_matrix_new(count, features->columns);
    for (size_t i = 0; i < count; i++)
        memcpy(cf_matrix_row(&some, i), cf_matrix_row(features, i * features->rows / count),
               features->columns * sizeof(float));
    g_auto(CfMatrix) squares = squared_distances(&some);
    /* The diagonal's zeros are the lowest, and are passed over. */
    double above = (double)(count * (count - 1) - 1) / 2 / (double)(count * count);
    *sigma = (float)multiple * sqrtf(cf_score_exceeded_by(squares.values, count * count, above));
    if (!(*sigma > 0))
        return cf_fail(error, CF_ERROR_NUMERIC, "the system is singular: the samples do not vary");
    return true;
}

bool cf_check_expansion_fits(const CfProblem *problem, size_t size, float sigma, GError **error) {
    if (problem->all.subject_count - 1 > CF_MAX_DIMENSION)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "too many people for this method: %d would pass the limit of %d values in "
                       "an embedding; use a linear method on a short feature",
                       problem->all.subject_count, CF_MAX_DIMENSION);
    if (!cf_check_square_fits(size, 6 * sizeof(float), error))
        return false;
    size_t people = problem->all.subject_count, length = problem->all.features.columns;
    size_t values = sigma == 0 ? people * length : size * (people + length);
    double bytes = (double)(values * problem->all.modality_count * sizeof(float));
    if (bytes > LARGEST_MODEL)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "too many samples for this method: its model would take %.1f GB, past the "
                       "limit of %.0f GB; use fewer samples, or a linear method on a short feature",
                       bytes / 1e9, LARGEST_MODEL / 1e9);
    return true;
}

CfMatrix cf_kernel_matrix(const CfMatrix *features, float sigma) {
    if (sigma == 0)
        return cf_matrix_gram(features);
    CfMatrix kernel = squared_distances(features);
    float factor = -1 / (2 * sigma * sigma);
    for (size_t i = 0; i < kernel.rows; i++) {
        float *row = cf_matrix_row(&kernel, i);
        for (size_t j = 0; j <= i; j++)
            row[j] = expf(factor * row[j]);
    }
    cf_matrix_mirror(&kernel);
    return kernel;
}

CfProjection cf_expansion(CfMatrix coefficients, const CfMatrix *features, float sigma) {
    if (sigma == 0) {
        cf_matrix_replace(&coefficients, cf_matrix_product(&coefficients, features));
        return (CfProjection){.kind = CF_PROJECTION_LINEAR, .weights = coefficients};
    }
    return (CfProjection){.kind = CF_PROJECTION_KERNEL,
                          .weights = coefficients,
                          .basis = cf_matrix_copy(features),
                          .sigma = sigma};
}

bool cf_invert_system(CfMatrix *system, const char *ridge, GError **error) {
    if (!cf_symmetric_invert(system, NULL))
        return cf_fail(error, CF_ERROR_NUMERIC, "the system is singular; raise %s", ridge);
    return true;
}
