/* Robust tensor preserving projection: tensor NPE (tensor.h) on a graph that needs no count of
 * neighbours. With the samples as rows x_i, the neighbours of x_i are the support of
 *
 *   min_w  1/2 |x_i - sum_{j != i} w_j x_j|^2 + penalty |w|_1,
 *
 * and their weights are then fitted again, non-negative and summing to one. */
#include "core/trainer/learn/tensor.h"

enum { PENALTY = CF_TENSOR_PARAMETERS };

static bool fit(const CfProblem *problem, CfProjection *projections, GError **error) {
    g_autoptr(CfGraph) graph = cf_graph_of_lasso(
        &problem->all.features, problem->settings.values[PENALTY], problem->progress, error);
    return graph &&
           cf_fit_tensor(problem, graph, cf_criterion_of_reconstruction, projections, error);
}

static const CfParameter parameters[] = {
    CF_TENSOR_PARAMETER_ROWS,
    [PENALTY] = {"penalty", "of the lasso, as a share of the one that leaves no neighbour", 0.5,
                 1e-4, 0.99, CF_CANDIDATES(0.1, 0.3, 0.5, 0.7)},
};

const CfMethod cf_rtpp = {.name = "rtpp",
                          .summary = "robust tensor preserving projection",
                          .crop = &cf_tensor_crop,
                          .takes_bands = true,
                          .needs_pixels = true,
                          CF_PARAMETERS(parameters),
                          .fit = fit};
