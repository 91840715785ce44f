/* Common discriminant feature extraction (Lin and Tang 2006). The directions a and b minimise
 *
 *   sum_ij u_ij (a'x_i - b'y_j)^2 + beta [sum v_ij (a'x_i - a'x_j)^2 + the same for b and y]
 *
 * where u is 1 / (matched pairs) for one person and -alpha / (other pairs) otherwise, and v is a
 * heat kernel over near neighbours that sums to one. Class sums stand in for the pairwise sum. */
#include "core/trainer/learn/graph.h"
#include "core/trainer/learn/subspace.h"

enum { ALPHA = CF_PAIR_PARAMETERS, BETA, NEIGHBOURS };

/* u = `everyone` for every pair, plus `matched` for the pairs of one person. */
typedef struct {
    double everyone, matched;
} Weights;

/* One modality's diagonal block is X'B X; this returns B X. */
static CfMatrix weigh_own_block(const CfProblem *problem, const CfMatrix *scores, int modality,
                                Weights u) {
    const double *values = problem->settings.values;
    const CfSamples *other = &problem->of[1 - modality];
    g_autoptr(CfGraph) graph = cf_graph_of_nearest(scores, (size_t)values[NEIGHBOURS]);
    CfMatrix weighed = cf_graph_laplacian_times(graph, scores);
    cf_matrix_scale_columns(&weighed, 0, weighed.columns,
                            (float)(values[BETA] / cf_graph_total_weight(graph)));
    g_autofree int *partners = cf_class_sizes(other);
    for (size_t i = 0; i < scores->rows; i++) {
        double degree = u.everyone * (double)other->features.rows +
                        u.matched * partners[problem->of[modality].subjects[i]];
        cf_add_scaled(cf_matrix_row(&weighed, i), (float)degree, cf_matrix_row(scores, i),
                      scores->columns);
    }
    return weighed;
}

static void add_form(const CfProblem *problem, const CfReduced pair[2], CfMatrix *form) {
    double matched = cf_count_matched(problem);
    double others = (double)pair[0].scores.rows * (double)pair[1].scores.rows - matched;
    Weights u = {.everyone = -problem->settings.values[ALPHA] / others};
    u.matched = 1 / matched - u.everyone;
    size_t split = pair[0].scores.columns;
    for (int m = 0; m < 2; m++) {
        g_auto(CfMatrix) weighed = weigh_own_block(problem, &pair[m].scores, m, u);
        g_auto(CfMatrix) block = cf_matrix_cross(&pair[m].scores, &weighed);
        cf_matrix_add(form, m * split, m * split, 1, &block);
    }
    g_auto(CfMatrix) first = cf_matrix_sum_rows(&pair[0].scores);
    g_auto(CfMatrix) second = cf_matrix_sum_rows(&pair[1].scores);
    g_auto(CfMatrix) all_products = cf_matrix_cross(&second, &first);
    cf_matrix_add(form, split, 0, (float)-u.everyone, &all_products);
    cf_add_matched_products(problem, pair, (float)-u.matched, form);
}

static bool fit(const CfProblem *problem, CfProjection *projections, GError **error) {
    return cf_fit_pair(problem, add_form, projections, error);
}

static const CfParameter parameters[] = {
    CF_PAIR_PARAMETER_ROWS(1, 80),
    [ALPHA] = {"alpha", "push between people", 0.5, 0, 1e6, CF_CANDIDATES(0.25, 0.5, 1)},
    [BETA] = {"beta", "pull between near neighbours", 0.1, 0, 1e6, CF_CANDIDATES(0.01, 0.1, 0.5)},
    [NEIGHBOURS] = {"neighbours", "neighbours of each sample", 5, 1, CF_MAX_NEIGHBOURS, true},
};

const CfMethod cf_cdfe = {.name = "cdfe",
                          .summary = "common discriminant feature extraction",
                          .needs_two_modalities = true,
                          CF_PARAMETERS(parameters),
                          .fit = fit};
