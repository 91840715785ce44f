/* Tensor NPE and tensor LPP (Dai and Yeung 2006), on a heat kernel over the nearest neighbours. */
#include "core/trainer/learn/tensor.h"

enum { NEIGHBOURS = CF_TENSOR_PARAMETERS };

static bool fit(const CfProblem *problem, CfCriterionMaker *make_criterion,
                CfProjection *projections, GError **error) {
    g_autoptr(CfGraph) graph =
        cf_graph_of_nearest(&problem->all.features, (size_t)problem->settings.values[NEIGHBOURS]);
    return cf_fit_tensor(problem, graph, make_criterion, projections, error);
}

static bool fit_npe(const CfProblem *problem, CfProjection *projections, GError **error) {
    return fit(problem, cf_criterion_of_reconstruction, projections, error);
}

static bool fit_lpp(const CfProblem *problem, CfProjection *projections, GError **error) {
    return fit(problem, cf_criterion_of_locality, projections, error);
}

static const CfParameter parameters[] = {CF_TENSOR_PARAMETER_ROWS, [NEIGHBOURS] =
                                                                       CF_NEIGHBOURS_PARAMETER(2)};

const CfMethod cf_tensor_npe = {.name = "tensor-npe",
                                .summary = "tensor neighbourhood preserving embedding",
                                .crop = &cf_tensor_crop,
                                .takes_bands = true,
                                .needs_pixels = true,
                                CF_PARAMETERS(parameters),
                                .fit = fit_npe};

const CfMethod cf_tensor_lpp = {.name = "tensor-lpp",
                                .summary = "tensor locality preserving projection",
                                .crop = &cf_tensor_crop,
                                .takes_bands = true,
                                .needs_pixels = true,
                                CF_PARAMETERS(parameters),
                                .fit = fit_lpp};
