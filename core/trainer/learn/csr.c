/* Coupled spectral regression (Lei and Li 2009), linear and kernel. The maps f_1 and f_2 minimise
 *
 *   sum_m |Y_m - f_m(X_m)|^2 / N_m + eta |f_1 - f_2|^2 + lambda (|f_1|^2 + |f_2|^2).
 *
 * The penalty is the form P = [lambda + eta, -eta; -eta, lambda + eta] on (f_1, f_2). Over samples
 * this is ridge regression with the kernel P^-1[m, n] k(x, x') between x of modality m and x' of
 * modality n, so each map draws on the samples of both. */
#include "core/trainer/learn/regression.h"

enum { LAMBDA = CF_CENTRE + 1, ETA, SIGMA };

static bool fit_over_features(const CfProblem *problem, CfProjection *projections, GError **error) {
    const double *values = problem->settings.values;
    size_t length = problem->all.features.columns;
    if (!cf_check_square_fits(2 * length, 3 * sizeof(float), error))
        return false;
    g_auto(CfMatrix) system = cf_matrix_new(2 * length, 2 * length);
    g_auto(CfMatrix) identity = cf_matrix_identity(length);
    g_auto(CfMatrix) targets = cf_targets_times_features(problem);
    for (size_t m = 0; m < 2; m++) {
        g_auto(CfMatrix) scatter = cf_matrix_scatter(&problem->of[m].features);
        float share = 1 / (float)problem->of[m].features.rows;
        cf_matrix_add(&system, m * length, m * length, share, &scatter);
        cf_matrix_add(&system, m * length, (1 - m) * length, (float)-values[ETA], &identity);
        cf_matrix_scale_columns(&targets, m * length, length, share);
    }
    cf_matrix_add_to_diagonal(&system, (float)(values[LAMBDA] + values[ETA]));
    if (!cf_invert_system(&system, "lambda", error))
        return false;
    for (size_t m = 0; m < 2; m++) {
        CfMatrix own = cf_matrix_view(&system, m * length, length);
        projections[m].weights = cf_matrix_dots(&targets, &own);
    }
    return true;
}

/* Scales the columns of each sample, of modality n, by P^-1[modality, n]. */
static void couple(const CfProblem *problem, int modality, CfMatrix *rows) {
    double lambda = problem->settings.values[LAMBDA], eta = problem->settings.values[ETA];
    size_t first = 0;
    for (int n = 0; n < 2; n++) {
        double entry = (n == modality ? lambda + eta : eta) / (lambda * (lambda + 2 * eta));
        cf_matrix_scale_columns(rows, first, problem->of[n].features.rows, (float)entry);
        first += problem->of[n].features.rows;
    }
}

static CfMatrix system_over_samples(const CfProblem *problem, float sigma) {
    CfMatrix system = cf_kernel_matrix(&problem->all.features, sigma);
    size_t first = 0;
    for (int m = 0; m < 2; m++) {
        CfMatrix own = cf_matrix_view(&system, first, problem->of[m].features.rows);
        couple(problem, m, &own);
        for (size_t i = 0; i < own.rows; i++)
            cf_matrix_row(&own, i)[first++] += (float)own.rows;
    }
    return system;
}

static bool fit_over_samples(const CfProblem *problem, float sigma, CfProjection *projections,
                             GError **error) {
    const CfSamples *all = &problem->all;
    if (!cf_check_expansion_fits(problem, all->features.rows, sigma, error))
        return false;
    g_auto(CfMatrix) inverse = system_over_samples(problem, sigma);
    if (!cf_invert_system(&inverse, "lambda", error))
        return false;
    for (int m = 0; m < 2; m++) {
        CfMatrix coefficients = cf_targets_times(problem, all, &inverse);
        couple(problem, m, &coefficients);
        projections[m] = cf_expansion(coefficients, &all->features, sigma);
    }
    return true;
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

#define SHARED_PARAMETERS(usual_lambda, usual_eta)                                                 \
    CF_CENTRE_PARAMETER(1), [LAMBDA] = {"lambda",                                                  \
                                        "weight of the projections' norms",                        \
                                        usual_lambda,                                              \
                                        1e-12,                                                     \
                                        1e6,                                                       \
                                        CF_CANDIDATES(3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)},        \
                            [ETA] = {                                                              \
                                "eta",     "weight of the difference between the two projections", \
                                usual_eta, 0,                                                      \
                                1e6,       CF_CANDIDATES(1e-5, 1e-4, 1e-3, 1e-2)}

static const CfParameter linear_parameters[] = {SHARED_PARAMETERS(1e-3, 1e-2)};
static const CfParameter kernel_parameters[] = {
    SHARED_PARAMETERS(1e-4, 1e-3), [SIGMA] = CF_SIGMA_PARAMETER(1.4)};

const CfMethod cf_lcsr = {.name = "lcsr",
                          .summary = "linear coupled spectral regression",
                          .needs_two_modalities = true,
                          CF_PARAMETERS(linear_parameters),
                          .fit = fit_linear};

const CfMethod cf_kcsr = {.name = "kcsr",
                          .summary = "kernel coupled spectral regression",
                          .needs_two_modalities = true,
                          CF_PARAMETERS(kernel_parameters),
                          .fit = fit_kernel};
