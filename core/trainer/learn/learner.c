#include "core/trainer/learn/learner.h"

#include "core/runtime/base/parallel.h"
#include "core/runtime/base/thread_pool.h"

#include <unistd.h>

static CfMatrix mean_row(const CfMatrix *features) {
    CfMatrix mean = cf_matrix_new(1, features->columns);
    g_autofree double *sums = g_new0(double, mean.columns);
    for (size_t row = 0; row < features->rows; row++)
        for (size_t i = 0; i < mean.columns; i++)
            sums[i] += cf_matrix_row(features, row)[i];
    for (size_t i = 0; i < mean.columns; i++)
        mean.values[i] = (float)(sums[i] / (double)features->rows);
    return mean;
}

static void centre(CfMatrix *features, const CfMatrix *mean) {
    for (size_t row = 0; row < features->rows; row++) {
        cf_add_scaled(cf_matrix_row(features, row), -1, mean->values, mean->columns);
        cf_normalize(cf_matrix_row(features, row), mean->columns);
    }
}

typedef struct {
    const CfSamples *samples;
    const int *people; /* for each row */
    CfProblem *problem;
} Gathering;

static void gather_modality(size_t modality, void *context) {
    const Gathering *job = context;
    const CfSamples *samples = job->samples;
    CfProblem *problem = job->problem;
    CfSamples *view = &problem->of[modality];
    for (size_t row = 0, next = 0; row < samples->features.rows; row++) {
        if (samples->modalities[row] != (int)modality)
            continue;
        memcpy(cf_matrix_row(&view->features, next), cf_matrix_row(&samples->features, row),
               view->features.columns * sizeof(float));
        view->subjects[next] = job->people[row];
        view->modalities[next++] = (int)modality;
    }
    if (problem->settings.values[CF_CENTRE]) {
        problem->means[modality] = mean_row(&view->features);
        centre(&view->features, &problem->means[modality]);
    }
}

CfProblem *cf_problem_new(const CfSamples *samples, const CfRecipe *recipe,
                          const CfSettings *settings) {
    CfProblem *problem = g_new0(CfProblem, 1);
    problem->recipe = recipe;
    problem->settings = *settings;
    problem->all = cf_samples_like(samples, samples->features.rows);
    g_autofree int *people = cf_samples_number_people(samples, &problem->all.subject_count);
    size_t first = 0;
    for (int m = 0; m < samples->modality_count; m++) {
        CfSamples *view = &problem->of[m];
        *view = problem->all;
        view->features = cf_matrix_view(&view->features, first, cf_samples_in_modality(samples, m));
        view->subjects += first;
        view->modalities += first;
        first += view->features.rows;
    }
    cf_parallel_for_blas(samples->modality_count, gather_modality,
                         &(Gathering){samples, people, problem});
    return problem;
}

/* OpenBLAS shares a large system well among its threads, and a small one poorly. */
bool cf_solve_modalities(const CfProblem *problem, size_t size, CfModalitySolver *solve,
                         void *context, GError **error) {
    enum { SMALL_SYSTEM = 4096 };
    size_t count = problem->all.modality_count, solved = 0;
    if (size <= SMALL_SYSTEM && (size_t)cf_core_count() <= count) {
        int threads = cf_set_product_threads(1);
        solved = cf_parallel_until_failure(count, solve, context, error);
        cf_set_product_threads(threads);
    } else {
        while (solved < count && solve(solved, context, error))
            solved++;
    }
    return solved == count;
}

void cf_problem_free(CfProblem *problem) {
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        cf_matrix_clear(&problem->means[m]);
    cf_samples_clear(&problem->all);
    g_free(problem);
}

int *cf_class_sizes(const CfSamples *samples) {
    int *sizes = g_new0(int, samples->subject_count);
    for (size_t row = 0; row < samples->features.rows; row++)
        sizes[samples->subjects[row]]++;
    return sizes;
}

CfMatrix cf_class_sums(const CfSamples *samples, const CfMatrix *values) {
    CfMatrix sums = cf_matrix_new(samples->subject_count, values->columns);
    for (size_t row = 0; row < values->rows; row++)
        cf_add_scaled(cf_matrix_row(&sums, samples->subjects[row]), 1, cf_matrix_row(values, row),
                      values->columns);
    return sums;
}

bool cf_check_square_fits(size_t size, size_t bytes, GError **error) {
    double needed = (double)size * (double)size * (double)bytes;
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > 0.6 * memory)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "too many samples for this method: its %zu x %zu matrices need %.1f GB, "
                       "and the machine has %.1f GB of memory; use fewer samples, or a linear "
                       "method on a short feature",
                       size, size, needed / 1e9, memory / 1e9);
    return true;
}

void cf_share_projection(const CfProblem *problem, CfProjection *projections) {
    for (int m = 1; m < problem->all.modality_count; m++) {
        projections[m].kind = projections[0].kind;
        projections[m].weights = cf_matrix_copy(&projections[0].weights);
        for (int mode = 0; mode < CF_TENSOR_MODES; mode++)
            projections[m].modes[mode] = cf_matrix_copy(&projections[0].modes[mode]);
    }
}
