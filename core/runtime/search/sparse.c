#include "core/runtime/search/sparse.h"

#include "core/runtime/linalg/algebra.h"
#include "core/runtime/linalg/lasso.h"

#include <math.h>

/* The penalty, as a share of the probe's largest cosine, so that some template always takes part
 * however low a modality's scores run. */
static const double PENALTY = 0.05;

/* Template i's term in |p - sum x_j t_j|^2 - |p|^2, over the templates of its own subject. */
static double term_of(const CfLasso *lasso, const CfSupport *support, const int *subjects,
                      size_t i) {
    size_t atom = support->atoms[i];
    double sum = -2 * lasso->correlations[atom];
    for (size_t j = 0; j < support->count; j++)
        if (subjects[support->atoms[j]] == subjects[atom])
            sum += support->weights[j] * cf_matrix_row(lasso->gram, atom)[support->atoms[j]];
    return support->weights[i] * sum;
}

void cf_sparse_residuals(const float *probe, const CfMatrix *templates, const int *subjects,
                         size_t subject_count, float *residuals) {
    for (size_t subject = 0; subject < subject_count; subject++)
        residuals[subject] = 1;
    if (templates->rows == 0)
        return;
    g_auto(CfMatrix) gram = cf_matrix_gram(templates);
    g_auto(CfMatrix) cosines =
        cf_matrix_dots(&(CfMatrix){1, templates->columns, (float *)probe}, templates);
    float largest = fabsf(cosines.values[cf_largest_magnitude(cosines.values, templates->rows)]);
    CfLasso lasso = {.gram = &gram, .correlations = cosines.values, .penalty = PENALTY * largest};
    CfSupport support;
    cf_lasso_solve(&lasso, &support);
    for (size_t i = 0; i < support.count; i++)
        residuals[subjects[support.atoms[i]]] += (float)term_of(&lasso, &support, subjects, i);
    for (size_t subject = 0; subject < subject_count; subject++)
        residuals[subject] = sqrtf(MAX(residuals[subject], 0));
}
