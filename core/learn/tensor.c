#include "core/learn/tensor.h"

enum { MOST_SWEEPS = 20 };
static const double SETTLED = 1e-5; /* mean squared sine between successive subspaces */

const CfCrop cf_tensor_crop = {24, 28, 2, {{8.25F, 13}, {15.75F, 13}}};

/* Applies each mode's matrix. A product with the last axis puts that axis first, so samples of
 * N x a x b x c come out as a' x b' x c' x N, in a matrix of a' rows. */
static CfMatrix project(const CfMatrix *samples, const CfMatrix modes[CF_TENSOR_MODES]) {
    CfMatrix projected = {0};
    const CfMatrix *source = samples;
    for (int k = CF_TENSOR_MODES - 1; k >= 0; k--, source = &projected) {
        size_t size = modes[k].columns;
        CfMatrix fibres = {source->rows * source->columns / size, size, source->values};
        cf_matrix_replace(&projected, cf_matrix_dots(&modes[k], &fibres));
    }
    return projected;
}

/* The sum over samples of A B', for their unfoldings along `mode` once projected in the others. */
static CfMatrix unfolded_form(CfFactors factors, const CfMatrix modes[CF_TENSOR_MODES], int mode) {
    size_t size = modes[mode].columns, slabs = 1;
    g_auto(CfMatrix) identity = cf_matrix_identity(size);
    CfMatrix others[CF_TENSOR_MODES];
    for (int k = 0; k < CF_TENSOR_MODES; k++) {
        others[k] = k == mode ? identity : modes[k];
        slabs *= k < mode ? modes[k].rows : 1;
    }
    g_auto(CfMatrix) a = project(factors.a, others);
    g_auto(CfMatrix) b = factors.b == factors.a ? (CfMatrix){0} : project(factors.b, others);
    size_t slab = a.rows * a.columns / slabs;
    CfMatrix form = cf_matrix_new(size, size);
    for (size_t first = 0; first < slabs * slab; first += slab) {
        g_auto(CfMatrix) part =
            cf_matrix_dots(&(CfMatrix){size, slab / size, a.values + first},
                           &(CfMatrix){size, slab / size, (b.values ? b : a).values + first});
        cf_matrix_add(&form, 0, 0, 1, &part);
    }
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

static bool sweep(const CfProblem *problem, const CfCriterion *criterion, CfMatrix *modes,
                  bool *settled, GError **error) {
    *settled = true;
    for (int k = CF_TENSOR_MODES - 1; k >= 0; k--) {
        g_auto(CfMatrix) left = unfolded_form(criterion->left, modes, k);
        g_auto(CfMatrix) right = unfolded_form(criterion->right, modes, k);
        size_t count = (size_t)problem->settings.values[CF_TENSOR_BANDS + k];
        CfMatrix directions;
        if (!cf_smallest_directions(&left, &right, count, &directions, error))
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
    modes[0] = cf_matrix_identity(MAX(problem->recipe->band_count, 1));
    modes[1] = cf_matrix_identity(feature->crop.height / feature->cell);
    modes[2] = cf_matrix_identity(feature->crop.width / feature->cell);
    g_autoptr(CfCriterion) criterion = make_criterion(graph, &problem->all.features);
    bool settled = false;
    for (int round = 0; round < MOST_SWEEPS && !settled; round++)
        if (!sweep(problem, criterion, modes, &settled, error))
            return false;
    cf_share_projection(problem, projections);
    return true;
}
