/* NPE and LPP: the one-mode cases of the tensor methods, on the bands laid end to end. PCA comes
 * first, or the smallest eigenvectors would be the samples' null space. */
#include "core/trainer/learn/subspace.h"
#include "core/trainer/learn/tensor.h"

enum { COMPONENTS = CF_CENTRE + 1, DIMENSION, NEIGHBOURS };

static bool fit(const CfProblem *problem, CfCriterionMaker *make_criterion,
                CfProjection *projections, GError **error) {
    const double *values = problem->settings.values;
    g_auto(CfReduced) reduced = {0};
    if (!cf_reduce(&problem->all.features, 1, (size_t)values[COMPONENTS], &reduced, error))
        return false;
    g_autoptr(CfGraph) graph =
        cf_graph_of_nearest(&problem->all.features, (size_t)values[NEIGHBOURS]);
    g_auto(CfCriterion) criterion = make_criterion(graph, &reduced.scores);
    g_auto(CfMatrix) directions = {0};
    if (!cf_smallest_directions(&criterion, (size_t)values[DIMENSION], &directions, error))
        return false;
    projections[0].weights = cf_matrix_product(&directions, &reduced.axes.vectors);
    cf_share_projection(problem, projections);
    return true;
}

static bool fit_npe(const CfProblem *problem, CfProjection *projections, GError **error) {
    return fit(problem, cf_criterion_of_reconstruction, projections, error);
}

static bool fit_lpp(const CfProblem *problem, CfProjection *projections, GError **error) {
    return fit(problem, cf_criterion_of_locality, projections, error);
}

static const CfParameter parameters[] = {
    CF_CENTRE_PARAMETER(1),
    [COMPONENTS] = {"components", "most values that PCA keeps", 40, 1, CF_MAX_DIMENSION, true,
                    CF_CANDIDATES(40, 60, 100)},
    [DIMENSION] = {"dimension", "most values in an embedding", 40, 1, CF_MAX_DIMENSION, true,
                   CF_CANDIDATES(20, 40, 60)},
    [NEIGHBOURS] = CF_NEIGHBOURS_PARAMETER(4),
};

const CfMethod cf_npe = {.name = "npe",
                         .summary = "neighbourhood preserving embedding",
                         .crop = &cf_tensor_crop,
                         .takes_bands = true,
                         CF_PARAMETERS(parameters),
                         .fit = fit_npe};

const CfMethod cf_lpp = {.name = "lpp",
                         .summary = "locality preserving projection",
                         .crop = &cf_tensor_crop,
                         .takes_bands = true,
                         CF_PARAMETERS(parameters),
                         .fit = fit_lpp};
