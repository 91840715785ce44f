/* Each method's directions must solve the eigenproblem that defines it, which is built here one
 * sample or one pair at a time. */
#include "core/trainer/learn/graph.h"
#include "tests/learn/toy.h"

#include <math.h>

enum { LENGTH = 6 };

/* form += weight a b', with the first entry at (row, column) */
static void add_outer(CfMatrix *form, size_t row, size_t column, double weight, const float *a,
                      const float *b) {
    for (size_t i = 0; i < LENGTH; i++)
        cf_add_scaled(cf_matrix_row(form, row + i) + column, (float)weight * a[i], b, LENGTH);
}

/* form += weight z z', for z = x placed at `here` less y placed at `there` */
static void add_difference(CfMatrix *form, double weight, size_t here, const float *x, size_t there,
                           const float *y) {
    add_outer(form, here, here, weight, x, x);
    add_outer(form, there, there, weight, y, y);
    add_outer(form, here, there, -weight, x, y);
    add_outer(form, there, here, -weight, y, x);
}

static void add_edges(CfMatrix *form, size_t at, double factor, const CfGraph *graph,
                      const CfMatrix *rows) {
    for (size_t i = 0; i < graph->size; i++)
        for (size_t e = 0; e < graph->of[i].count; e++)
            add_difference(form, factor * graph->of[i].edges[e].weight, at, cf_matrix_row(rows, i),
                           at, cf_matrix_row(rows, graph->of[i].edges[e].to));
}

static void assert_pair_solves(const ToyFit *fit, const CfMatrix *form, double ridge) {
    g_auto(CfMatrix) metric = cf_matrix_new(2 * LENGTH, 2 * LENGTH);
    g_auto(CfMatrix) joined = cf_matrix_new(fit->of[0].weights.rows, 2 * LENGTH);
    for (size_t m = 0; m < 2; m++) {
        const CfMatrix *rows = &fit->problem->of[m].features;
        g_auto(CfMatrix) scatter = cf_matrix_scatter(rows);
        cf_matrix_add_to_diagonal(&scatter, (float)(ridge * cf_matrix_mean_diagonal(&scatter)));
        cf_matrix_add(&metric, m * LENGTH, m * LENGTH, 1 / (float)rows->rows, &scatter);
        cf_matrix_add(&joined, 0, m * LENGTH, 1, &fit->of[m].weights);
    }
    assert_smallest_eigenvectors(&joined, form, &metric, 1e-4);
}

START_TEST(cca_gives_white_variates_that_correlate_only_in_pairs) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){60, 2, 1, false, LENGTH, 0.5F});
    g_autoptr(ToyFit) fit = toy_fit("cca", "energy=1 ridge=0 dimension=4", &samples, NULL);
    g_auto(CfMatrix) first = toy_outputs(fit, 0);
    g_auto(CfMatrix) second = toy_outputs(fit, 1);
    g_auto(CfMatrix) own = cf_matrix_scatter(&first);
    g_auto(CfMatrix) white = cf_matrix_new(4, 4);
    cf_matrix_add_to_diagonal(&white, 30); /* 60 samples, and half the constraint */
    assert_matrix_near(&own, &white, 1e-3);

    g_auto(CfMatrix) form = cf_matrix_new(2 * LENGTH, 2 * LENGTH);
    g_auto(CfMatrix) cross =
        cf_matrix_cross(&fit->problem->of[1].features, &fit->problem->of[0].features);
    cf_matrix_add(&form, LENGTH, 0, -1, &cross);
    cf_matrix_mirror(&form);
    assert_pair_solves(fit, &form, 0);
    ck_assert_double_gt(toy_dot(first.values, second.values, 60 * 4) / (30 * 4), 0.7);
}
END_TEST

START_TEST(cdfe_minimises_the_pairwise_objective) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){9, 2, 1, true, LENGTH, 0.5F});
    g_autoptr(ToyFit) fit = toy_fit(
        "cdfe", "centre=0 energy=1 ridge=0.2 alpha=0.7 beta=0.3 neighbours=3", &samples, NULL);
    const CfSamples *of = fit->problem->of;
    const double matched = 3 * (1 + 4 + 9), others = 18 * 18 - matched;
    g_auto(CfMatrix) form = cf_matrix_new(2 * LENGTH, 2 * LENGTH);
    for (size_t i = 0; i < 18; i++)
        for (size_t j = 0; j < 18; j++)
            add_difference(
                &form, of[0].subjects[i] == of[1].subjects[j] ? 1 / matched : -0.7 / others, 0,
                cf_matrix_row(&of[0].features, i), LENGTH, cf_matrix_row(&of[1].features, j));
    for (size_t m = 0; m < 2; m++) {
        g_autoptr(CfGraph) graph = cf_graph_of_nearest(&of[m].features, 3);
        add_edges(&form, m * LENGTH, 0.3 / cf_graph_total_weight(graph), graph, &of[m].features);
    }
    assert_pair_solves(fit, &form, 0.2);
}
END_TEST

/* The scatter about a mean is the sum over ordered pairs, over twice their count. */
START_TEST(lda_maximises_between_over_within) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){5, 2, 1, true, LENGTH, 0.5F});
    g_autoptr(ToyFit) fit = toy_fit("lda", "centre=0 ridge=0.1", &samples, NULL);
    g_autofree int *sizes = cf_class_sizes(&samples);
    g_auto(CfMatrix) within = cf_matrix_new(LENGTH, LENGTH);
    g_auto(CfMatrix) total = cf_matrix_new(LENGTH, LENGTH);
    const CfMatrix *rows = &samples.features;
    for (size_t i = 0; i < rows->rows; i++)
        for (size_t j = 0; j < rows->rows; j++) {
            const float *x = cf_matrix_row(rows, i), *y = cf_matrix_row(rows, j);
            add_difference(&total, 0.5 / (double)rows->rows, 0, x, 0, y);
            if (samples.subjects[i] == samples.subjects[j])
                add_difference(&within, 0.5 / sizes[samples.subjects[i]], 0, x, 0, y);
        }
    g_auto(CfMatrix) negated_between = cf_matrix_copy(&within);
    cf_matrix_add(&negated_between, 0, 0, -1, &total);
    cf_matrix_add_to_diagonal(&within, (float)(0.1 * cf_matrix_mean_diagonal(&total)));
    ck_assert_uint_eq(fit->of[0].weights.rows, 4);
    assert_smallest_eigenvectors(&fit->of[0].weights, &negated_between, &within, 1e-4);
    assert_matrix_near(&fit->of[1].weights, &fit->of[0].weights, 0);
}
END_TEST

/* Adds one sample's terms, or one fibre's of each tensor, to both sides. */
static void add_terms(bool locality, const CfGraph *graph, const CfMatrix *rows, CfMatrix *left,
                      CfMatrix *right) {
    if (locality)
        add_edges(left, 0, 1, graph, rows);
    for (size_t i = 0; i < graph->size; i++) {
        const float *x = cf_matrix_row(rows, i);
        float residual[LENGTH] = {0}, sum = 0;
        for (size_t e = 0; e < graph->of[i].count; e++) {
            CfEdge edge = graph->of[i].edges[e];
            const float *y = cf_matrix_row(rows, edge.to);
            cf_add_scaled(residual, edge.weight, y, LENGTH);
            sum += edge.weight;
            add_outer(right, 0, 0, locality * edge.weight, y, y);
        }
        cf_add_scaled(residual, -sum, x, LENGTH);
        add_outer(left, 0, 0, !locality / (sum * sum), residual, residual);
        add_outer(right, 0, 0, locality ? sum : 1, x, x);
    }
}

START_TEST(npe_and_lpp_solve_their_eigenproblems) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){10, 1, 4, false, LENGTH, 0.5F});
    g_autoptr(ToyFit) fit = toy_fit(_i ? "lpp" : "npe", "dimension=3 neighbours=3", &samples, NULL);
    g_autoptr(CfGraph) graph = cf_graph_of_nearest(&fit->problem->all.features, 3);
    g_auto(CfMatrix) left = cf_matrix_new(LENGTH, LENGTH);
    g_auto(CfMatrix) right = cf_matrix_new(LENGTH, LENGTH);
    add_terms(_i, graph, &fit->problem->all.features, &left, &right);
    assert_smallest_eigenvectors(&fit->of[0].weights, &left, &right, 1e-3);
}
END_TEST

/* Fibre (a, b) along `mode` of each LENGTH^3 tensor, once projected in the other two modes. */
static CfMatrix take_fibres(const ToyFit *fit, int mode, size_t a, size_t b) {
    const CfMatrix *tensors = &fit->problem->all.features, *modes = fit->of[0].modes;
    const float *u = cf_matrix_row(&modes[(mode + 1) % 3], a);
    const float *v = cf_matrix_row(&modes[(mode + 2) % 3], b);
    CfMatrix fibres = cf_matrix_new(tensors->rows, LENGTH);
    for (size_t n = 0; n < tensors->rows; n++)
        for (size_t i = 0; i < tensors->columns; i++) {
            size_t at[] = {i / LENGTH / LENGTH, i / LENGTH % LENGTH, i % LENGTH};
            cf_matrix_row(&fibres, n)[at[mode]] +=
                cf_matrix_row(tensors, n)[i] * u[at[(mode + 1) % 3]] * v[at[(mode + 2) % 3]];
        }
    return fibres;
}

/* People differ only in the first 2 bands, 3 rows and 2 columns; noise is everywhere. */
static CfSamples planted_tensors(void) {
    CfSamples samples = toy_samples((ToyShape){12, 1, 5, false, LENGTH * LENGTH * LENGTH, 0});
    g_auto(CfMatrix) noise = toy_matrix(60, samples.features.columns, 5);
    for (size_t i = 0; i < noise.rows * noise.columns; i++) {
        bool planted =
            i / LENGTH / LENGTH % LENGTH < 2 && i / LENGTH % LENGTH < 3 && i % LENGTH < 2;
        samples.features.values[i] = planted * samples.features.values[i] + noise.values[i] / 100;
    }
    return samples;
}

static const char *const tensor_methods[] = {"rtpp", "tensor-npe", "tensor-lpp"};

static ToyFit *fit_planted(int method) {
    g_auto(CfSamples) samples = planted_tensors();
    CfRecipe recipe = toy_recipe(LENGTH, LENGTH, LENGTH);
    g_autofree char *settings =
        g_strconcat("bands=2 rows=3 columns=2 ", method ? "neighbours=3" : "penalty=0.1", NULL);
    return toy_fit(tensor_methods[method], settings, &samples, &recipe);
}

START_TEST(each_mode_solves_its_eigenproblem_given_the_others) {
    g_autoptr(ToyFit) fit = fit_planted(_i);
    const CfMatrix *rows = &fit->problem->all.features, *modes = fit->of[0].modes;
    g_autoptr(CfGraph) graph =
        _i ? cf_graph_of_nearest(rows, 3) : cf_graph_of_lasso(rows, 0.1, NULL, NULL);
    for (int mode = 0; mode < CF_TENSOR_MODES; mode++) {
        g_auto(CfMatrix) left = cf_matrix_new(LENGTH, LENGTH);
        g_auto(CfMatrix) right = cf_matrix_new(LENGTH, LENGTH);
        for (size_t a = 0; a < modes[(mode + 1) % 3].rows; a++)
            for (size_t b = 0; b < modes[(mode + 2) % 3].rows; b++) {
                g_auto(CfMatrix) fibres = take_fibres(fit, mode, a, b);
                add_terms(_i == 2, graph, &fibres, &left, &right);
            }
        assert_smallest_eigenvectors(&modes[mode], &left, &right, 2e-3);
    }
}
END_TEST

START_TEST(tensor_methods_find_a_planted_subspace) {
    g_autoptr(ToyFit) fit = fit_planted(_i);
    ck_assert_uint_eq(cf_projection_outputs(&fit->of[0]), 2 * 3 * 2);
    for (int mode = 0; mode < CF_TENSOR_MODES; mode++) {
        const CfMatrix *map = &fit->of[0].modes[mode];
        for (size_t i = 0; i < map->rows; i++)
            ck_assert_double_gt(toy_dot(cf_matrix_row(map, i), cf_matrix_row(map, i), map->rows),
                                0.9);
    }
}
END_TEST

START_TEST(lasso_weights_sum_to_one_and_fall_on_the_same_person) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){8, 1, 5, false, 60, 0.3F});
    g_autoptr(CfGraph) graph = cf_graph_of_lasso(&samples.features, 0.1, NULL, NULL);
    for (size_t i = 0; i < graph->size; i++) {
        double sum = 0, own = 0;
        for (size_t e = 0; e < graph->of[i].count; e++) {
            CfEdge edge = graph->of[i].edges[e];
            ck_assert(edge.to != i && edge.weight >= 0);
            sum += edge.weight;
            own += samples.subjects[edge.to] == samples.subjects[i] ? edge.weight : 0;
        }
        ck_assert_double_eq_tol(sum, 1, 1e-5);
        ck_assert_double_gt(own, 0.8);
    }
}
END_TEST

START_TEST(the_nearest_neighbours_get_heat_weights) {
    g_autoptr(CfGraph) graph = cf_graph_of_nearest(&(CfMatrix){4, 1, (float[]){0, 7, 1, 3}}, 2);
    const double width = (1 + 9 + 16 + 36 + 1 + 4 + 4 + 9) / 8.0;
    ck_assert_uint_eq(graph->of[1].count, 2);
    ck_assert_uint_eq(graph->of[1].edges[0].to, 3);
    ck_assert_uint_eq(graph->of[1].edges[1].to, 2);
    ck_assert_double_eq_tol(graph->of[1].edges[1].weight, exp(-36 / width), 1e-7);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, cca_gives_white_variates_that_correlate_only_in_pairs);
    tcase_add_test(tests, cdfe_minimises_the_pairwise_objective);
    tcase_add_test(tests, lda_maximises_between_over_within);
    tcase_add_loop_test(tests, npe_and_lpp_solve_their_eigenproblems, 0, 2);
    tcase_add_loop_test(tests, each_mode_solves_its_eigenproblem_given_the_others, 0, 3);
    tcase_add_loop_test(tests, tensor_methods_find_a_planted_subspace, 0, 3);
    tcase_add_test(tests, lasso_weights_sum_to_one_and_fall_on_the_same_person);
    tcase_add_test(tests, the_nearest_neighbours_get_heat_weights);
}
