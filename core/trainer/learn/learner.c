#include "core/trainer/learn/learner.h"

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

/* Copies one modality's rows to `all` from row `first` on, and returns a view of them. */
static CfSamples gather(const CfSamples *samples, const int *people, int modality, CfSamples *all,
                        size_t first) {
    CfSamples view = *all;
    view.features = cf_matrix_view(&all->features, first, 0);
    view.subjects += first;
    view.modalities += first;
    for (size_t row = 0; row < samples->features.rows; row++) {
        if (samples->modalities[row] != modality)
            continue;
        size_t next = view.features.rows++;
        memcpy(cf_matrix_row(&view.features, next), cf_matrix_row(&samples->features, row),
               view.features.columns * sizeof(float));
        view.subjects[next] = people[row];
        view.modalities[next] = modality;
    }
    return view;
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
        problem->of[m] = gather(samples, people, m, &problem->all, first);
        CfMatrix *features = &problem->of[m].features;
        first += features->rows;
        if (settings->values[CF_CENTRE]) {
            problem->means[m] = mean_row(features);
            centre(features, &problem->means[m]);
        }
    }
    return problem;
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
