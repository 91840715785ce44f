/* Discriminative spectral regression (Huang et al. 2013), linear (Eq. 11) and kernel (Eq. 14).
 *
 * Both graphs join only samples of one modality, so each modality has its own system. With its l
 * samples as the rows of X, and M = I + 2N (lambda L_sc - eta L_dc),
 *
 *   over features   (X'M X + xi N I) W = X'Y
 *   over samples    (M K + xi N I) A = Y,  solved as the symmetric  (K + xi N M^-1) A = M^-1 Y.
 *
 * M is never formed. Its eigenvalue is 1 on constants, b = 1 - 2N eta l on the differences between
 * people, and b + 2N (lambda + eta) n on the differences among one person's n samples. */
#include "core/trainer/learn/regression.h"

#include <math.h>

enum { XI = CF_CENTRE + 1, LAMBDA, ETA, SIGMA };

/* The least b that the usual eta may leave. */
static const double SAFE_BETWEEN = 0.5;

typedef struct {
    const CfSamples *samples;
    double between, within_per_sample; /* b, and 2N (lambda + eta) */
    float ridge;                       /* xi N */
} System;

/* With some 25 pictures of a person in a modality, the paper's eta nears the indefinite. */
static double eta_of(const CfProblem *problem) {
    double people = problem->all.subject_count, total = (double)problem->all.features.rows;
    double eta = problem->settings.values[ETA] * 2 / (people * (people - 1));
    for (int m = 0; m < problem->all.modality_count && !problem->settings.chosen[ETA]; m++)
        eta = fmin(eta, (1 - SAFE_BETWEEN) / (2 * total * (double)problem->of[m].features.rows));
    return eta;
}

static bool set_up(const CfProblem *problem, int modality, System *system, GError **error) {
    const double *values = problem->settings.values;
    const CfSamples *samples = &problem->of[modality];
    double total = (double)problem->all.features.rows, eta = eta_of(problem);
    *system = (System){
        .samples = samples,
        .between = 1 - 2 * total * eta * (double)samples->features.rows,
        .within_per_sample = 2 * total * (values[LAMBDA] / samples->subject_count + eta),
        .ridge = (float)(values[XI] * total),
    };
    if (system->between <= 0)
        return cf_fail(error, CF_ERROR_NUMERIC,
                       "the system for '%s' is indefinite and has no minimum; keep eta below %.3g",
                       samples->modality_names[modality], values[ETA] / (1 - system->between));
    return true;
}

/* rows = M^power rows */
static void apply_power(const System *system, double power, CfMatrix *rows) {
    const CfSamples *samples = system->samples;
    g_autofree int *sizes = cf_class_sizes(samples);
    g_auto(CfMatrix) sums = cf_class_sums(samples, rows);
    g_auto(CfMatrix) total = cf_matrix_sum_rows(&sums);
    double between = pow(system->between, power);
    for (size_t i = 0; i < rows->rows; i++) {
        int person = samples->subjects[i];
        double within = pow(system->between + system->within_per_sample * sizes[person], power);
        float *row = cf_matrix_row(rows, i);
        cf_scale(row, (float)within, rows->columns);
        cf_add_scaled(row, (float)((between - within) / sizes[person]),
                      cf_matrix_row(&sums, person), rows->columns);
        cf_add_scaled(row, (float)((1 - between) / (double)rows->rows), total.values,
                      rows->columns);
    }
}

static bool has_one_sample_each(const CfSamples *samples) {
    return (size_t)cf_samples_people(samples) == samples->features.rows;
}

/* With one sample a person, M = b I + (1 - b) 1 1' / l, and X needs no copy. */
static CfMatrix scatter_of_single_samples(const System *system) {
    const CfMatrix *features = &system->samples->features;
    g_auto(CfMatrix) total = cf_matrix_sum_rows(features);
    CfMatrix square = cf_matrix_scatter(features);
    double share = (1 - system->between) / (double)features->rows;
    for (size_t i = 0; i < square.rows; i++) {
        float *row = cf_matrix_row(&square, i);
        cf_scale(row, (float)system->between, square.columns);
        cf_add_scaled(row, (float)(share * total.values[i]), total.values, square.columns);
    }
    return square;
}

static CfMatrix system_over_features(const System *system) {
    CfMatrix square;
    if (has_one_sample_each(system->samples)) {
        square = scatter_of_single_samples(system);
    } else {
        square = cf_matrix_copy(&system->samples->features);
        apply_power(system, 0.5, &square);
        cf_matrix_replace(&square, cf_matrix_scatter(&square));
    }
    cf_matrix_add_to_diagonal(&square, system->ridge);
    return square;
}

static CfMatrix system_over_samples(const System *system, float sigma) {
    CfMatrix square = cf_kernel_matrix(&system->samples->features, sigma);
    g_auto(CfMatrix) inverse = cf_matrix_identity(square.rows);
    apply_power(system, -1, &inverse);
    cf_matrix_add(&square, 0, 0, system->ridge, &inverse);
    return square;
}

typedef struct {
    const CfProblem *problem;
    CfProjection *projections;
    float sigma;
    const CfMatrix *targets; /* over features: from cf_targets_times_features() */
} Fit;

static bool solve_over_features(size_t modality, void *context, GError **error) {
    const Fit *fit = context;
    System system;
    if (!set_up(fit->problem, (int)modality, &system, error))
        return false;
    g_auto(CfMatrix) inverse = system_over_features(&system);
    if (!cf_invert_system(&inverse, "xi", error))
        return false;
    g_auto(CfMatrix) own = cf_matrix_columns(fit->targets, modality * inverse.rows, inverse.rows);
    fit->projections[modality].weights = cf_matrix_product(&own, &inverse);
    return true;
}

static bool fit_over_features(const CfProblem *problem, CfProjection *projections, GError **error) {
    size_t length = problem->all.features.columns;
    if (!cf_check_square_fits(length, 4 * sizeof(float), error))
        return false;
    g_auto(CfMatrix) targets = cf_targets_times_features(problem);
    return cf_solve_modalities(problem, length, solve_over_features,
                               &(Fit){problem, projections, .targets = &targets}, error);
}

static bool solve_over_samples(size_t modality, void *context, GError **error) {
    const Fit *fit = context;
    const CfSamples *samples = &fit->problem->of[modality];
    System system;
    if (!set_up(fit->problem, (int)modality, &system, error) ||
        !cf_check_expansion_fits(fit->problem, samples->features.rows, fit->sigma, error))
        return false;
    g_auto(CfMatrix) inverse = system_over_samples(&system, fit->sigma);
    if (!cf_invert_system(&inverse, "xi", error))
        return false;
    apply_power(&system, -1, &inverse);
    fit->projections[modality] = cf_expansion(cf_targets_times(fit->problem, samples, &inverse),
                                              &samples->features, fit->sigma);
    return true;
}

static bool fit_over_samples(const CfProblem *problem, float sigma, CfProjection *projections,
                             GError **error) {
    return cf_solve_modalities(problem, problem->all.features.rows, solve_over_samples,
                               &(Fit){problem, projections, sigma}, error);
}

static bool fit_linear(const CfProblem *problem, CfProjection *projections, GError **error) {
    return cf_prefers_features(problem) ? fit_over_features(problem, projections, error)
                                        : fit_over_samples(problem, 0, projections, error);
}

static bool fit_kernel(const CfProblem *problem, CfProjection *projections, GError **error) {
    float sigma;
    return cf_kernel_width(problem, problem->settings.values[SIGMA], &sigma, error) &&
           fit_over_samples(problem, sigma, projections, error);
}

#define SHARED_PARAMETERS(usual_xi)                                                                \
    CF_CENTRE_PARAMETER(1),                                                                        \
        [XI] = {"xi",     "weight of the projection's norm",                                       \
                usual_xi, 0,                                                                       \
                1e6,      CF_CANDIDATES(1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 1e-1)},          \
        [LAMBDA] = {"lambda", "pull within a person, as the paper's C lambda",                     \
                    1e-4,     0,                                                                   \
                    1e6,      CF_CANDIDATES(1e-4, 1e-2, 1)},                                       \
        [ETA] = {"eta", "push between people, as the paper's C (C - 1) eta / 2", 1e-4, 0, 1e6}

static const CfParameter linear_parameters[] = {SHARED_PARAMETERS(1e-3)};
static const CfParameter kernel_parameters[] = {
    SHARED_PARAMETERS(2.5e-4), [SIGMA] = CF_SIGMA_PARAMETER(1.4)};

const CfMethod cf_ldsr = {.name = "ldsr",
                          .summary = "linear discriminative spectral regression",
                          CF_PARAMETERS(linear_parameters),
                          .fit = fit_linear};

const CfMethod cf_kdsr = {.name = "kdsr",
                          .summary = "kernel discriminative spectral regression",
                          CF_PARAMETERS(kernel_parameters),
                          .fit = fit_kernel};
