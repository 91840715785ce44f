/* Each side of the criterion is a sum of outer products of whole tensors, S. It is formed once, so
 * the iterations do not depend on the number of samples: projecting the other modes and unfolding
 * along mode k gives the form
 *
 *   F[i, j] = sum_pq S[(i, p), (j, q)] P[p, q],
 *
 * where P is the Kronecker product of the other modes' U'U. */
#include "core/trainer/learn/tensor.h"

enum { BANDS, ROWS, COLUMNS };
enum { MOST_ITERATIONS = 20 };
static const double SETTLED = 1e-5; /* mean squared sine between successive subspaces */

const CfCrop cf_tensor_crop = {24, 28, 2, {{8.25F, 13}, {15.75F, 13}}};

/* Adds the terms of the row of S at index `at`, one run of columns at a time. */
static void add_row(const float *row, const size_t at[CF_TENSOR_MODES], const CfMatrix *metrics,
                    int mode, float *out) {
    const float *bands = cf_matrix_row(&metrics[BANDS], at[BANDS]);
    const float *rows = cf_matrix_row(&metrics[ROWS], at[ROWS]);
    const float *columns = cf_matrix_row(&metrics[COLUMNS], at[COLUMNS]);
    size_t width = metrics[COLUMNS].rows;
    for (size_t b = 0; b < metrics[BANDS].rows; b++)
        for (size_t r = 0; r < metrics[ROWS].rows; r++, row += width) {
            if (mode == COLUMNS)
                cf_add_scaled(out, bands[b] * rows[r], row, width);
            else if (mode == ROWS)
                out[r] += bands[b] * cf_dot(row, columns, width);
            else
                out[b] += rows[r] * cf_dot(row, columns, width);
        }
}

static CfMatrix unfolded_form(const CfMatrix *whole, const CfMatrix *modes, int mode) {
    CfMatrix metrics[CF_TENSOR_MODES];
    for (int k = 0; k < CF_TENSOR_MODES; k++)
        metrics[k] = cf_matrix_scatter(&modes[k]);
    size_t size = metrics[mode].rows, height = metrics[ROWS].rows, width = metrics[COLUMNS].rows;
    CfMatrix form = cf_matrix_new(size, size);
    g_autofree float *terms = g_new(float, size); /* summed apart, which loses less to rounding */
    for (size_t i = 0; i < whole->rows; i++) {
        size_t at[CF_TENSOR_MODES] = {i / width / height, i / width % height, i % width};
        memset(terms, 0, size * sizeof *terms);
        add_row(cf_matrix_row(whole, i), at, metrics, mode, terms);
        cf_add_scaled(cf_matrix_row(&form, at[mode]), 1, terms, size);
    }
    for (int k = 0; k < CF_TENSOR_MODES; k++)
        cf_matrix_clear(&metrics[k]);
    return form;
}

static CfMatrix orthonormalised(const CfMatrix *directions) {
    CfMatrix basis = cf_matrix_copy(directions);
    for (size_t i = 0; i < basis.rows; i++) {
        float *row = cf_matrix_row(&basis, i);
        for (size_t j = 0; j < i; j++) {
            const float *earlier = cf_matrix_row(&basis, j);
            cf_add_scaled(row, -cf_dot(row, earlier, basis.columns), earlier, basis.columns);
        }
        cf_normalize(row, basis.columns);
    }
    return basis;
}

/* Subspaces are compared and not vectors, whose signs flip. */
static bool spans_the_same(const CfMatrix *before, const CfMatrix *after) {
    g_auto(CfMatrix) old_basis = orthonormalised(before);
    g_auto(CfMatrix) new_basis = orthonormalised(after);
    g_auto(CfMatrix) cosines = cf_matrix_dots(&old_basis, &new_basis);
    float shared = cf_dot(cosines.values, cosines.values, cosines.rows * cosines.columns);
    return 1 - shared / (double)before->rows < SETTLED;
}

static bool update_modes(const CfProblem *problem, const CfCriterion *criterion, CfMatrix *modes,
                         bool *settled, GError **error) {
    *settled = true;
    for (int k = CF_TENSOR_MODES - 1; k >= 0; k--) {
        g_auto(CfCriterion) unfolded = {unfolded_form(&criterion->left, modes, k),
                                        unfolded_form(&criterion->right, modes, k)};
        size_t count = (size_t)problem->settings.values[CF_TENSOR_BANDS + k];
        CfMatrix directions;
        if (!cf_smallest_directions(&unfolded, count, &directions, error))
            return false;
        *settled = *settled && spans_the_same(&modes[k], &directions);
        cf_matrix_replace(&modes[k], directions);
    }
    return true;
}

bool cf_fit_tensor(const CfProblem *problem, const CfGraph *graph, CfCriterionMaker *make_criterion,
                   CfProjection *projections, GError **error) {
    const CfFeature *feature = &problem->recipe->blocks[0];
    CfMatrix *modes = projections[0].modes;
    projections[0].kind = CF_PROJECTION_TENSOR;
    modes[BANDS] = cf_matrix_identity(MAX(problem->recipe->band_count, 1));
    modes[ROWS] = cf_matrix_identity(feature->crop.height / feature->cell);
    modes[COLUMNS] = cf_matrix_identity(feature->crop.width / feature->cell);
    g_auto(CfCriterion) criterion = make_criterion(graph, &problem->all.features);
    bool settled = false;
    for (int round = 0; round < MOST_ITERATIONS && !settled; round++)
        if (!update_modes(problem, &criterion, modes, &settled, error))
            return false;
    cf_share_projection(problem, projections);
    return true;
}
