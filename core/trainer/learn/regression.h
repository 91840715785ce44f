/* What the spectral regressions, DSR and CSR, share.
 *
 * Their targets Y (N x C-1) are an orthonormal basis of the class indicators over the samples of
 * all modalities, less the constant vector. Y is never formed. Scores are cosines, so any
 * rotation of its columns gives the same model. */
#pragma once

#include "core/trainer/learn/learner.h"

#define CF_SIGMA_PARAMETER(usual)                                                                  \
    {                                                                                              \
        "sigma", "kernel width, as a multiple of the median distance between samples", usual,      \
            1e-3, 1e3, CF_CANDIDATES(0.5, 1, 1.4, 2, 4)                                            \
    }

/* Y' values, where `values` has a row for each of `samples`: all, or one modality's. */
CfMatrix cf_targets_times(const CfProblem *problem, const CfSamples *samples,
                          const CfMatrix *values);

/* Whether a linear method does better to solve over the features than over the samples. */
bool cf_prefers_features(const CfProblem *problem);

/* [Y_1'X_1, Y_2'X_2, ...], rotated so that it has no more rows than columns. Many people
 * therefore do not lengthen the embedding. */
CfMatrix cf_targets_times_features(const CfProblem *problem);

/* `multiple` times the median distance between samples. */
bool cf_kernel_width(const CfProblem *problem, double multiple, float *sigma, GError **error);

/* From here on, a `sigma` of 0 is the linear kernel. */

/* Refuses a system over `size` samples that, or whose model, would be too large. */
bool cf_check_expansion_fits(const CfProblem *problem, size_t size, float sigma, GError **error);

CfMatrix cf_kernel_matrix(const CfMatrix *features, float sigma);

/* The map from x to coefficients k(features, x). Takes `coefficients` over. */
CfProjection cf_expansion(CfMatrix coefficients, const CfMatrix *features, float sigma);

/* Inverts in place; the error tells the user to raise the parameter called `ridge`. */
bool cf_invert_system(CfMatrix *system, const char *ridge, GError **error);
