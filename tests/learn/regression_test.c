/* The objectives here are written out pair by pair, as the paper prints them. */
#include "core/trainer/learn/regression.h"
#include "tests/learn/toy.h"

#include <math.h>

static const double XI = 0.01, LAMBDA = 0.02, ETA = 0.001;

static CfMatrix targets_of(const CfProblem *problem) {
    g_auto(CfMatrix) identity = cf_matrix_identity(problem->all.features.rows);
    g_auto(CfMatrix) turned = cf_targets_times(problem, &problem->all, &identity);
    return cf_matrix_dots(&identity, &turned);
}

START_TEST(the_targets_are_an_orthonormal_basis_of_the_people) {
    g_auto(CfSamples) samples = toy_samples((ToyShape){5, 3, 1, true, 4, 0.3F});
    g_autoptr(CfProblem) problem = cf_problem_new(&samples, NULL, &(CfSettings){0});
    g_auto(CfMatrix) targets = targets_of(problem);
    ck_assert_uint_eq(targets.columns, 4);
    g_autofree int *sizes = cf_class_sizes(&problem->all);
    const int *people = problem->all.subjects;
    for (size_t i = 0; i < targets.rows; i++)
        for (size_t j = 0; j < targets.rows; j++)
            ck_assert_double_eq_tol(
                toy_dot(cf_matrix_row(&targets, i), cf_matrix_row(&targets, j), 4),
                (people[i] == people[j]) / (double)sizes[people[i]] - 1.0 / targets.rows, 1e-6);
}
END_TEST

/* A map's outputs, as weights times these, at one point. */
static double input_of(const CfProjection *map, const float *x, size_t index) {
    if (map->kind == CF_PROJECTION_LINEAR)
        return x[index];
    const float *centre = cf_matrix_row(&map->basis, index);
    double square = 0;
    for (size_t i = 0; i < map->inputs; i++)
        square += pow((double)x[i] - centre[i], 2);
    return exp(-square / (2 * pow(map->sigma, 2)));
}

static double output_of(const CfProjection *map, const float *x, size_t output) {
    double sum = 0;
    for (size_t i = 0; i < map->weights.columns; i++)
        sum += cf_matrix_row(&map->weights, output)[i] * input_of(map, x, i);
    return sum;
}

/* Of one output of two maps: the plain one for linear maps, else that of the kernel's space. */
static double inner_product(const CfProjection *f, const CfProjection *g, size_t output) {
    const float *weights = cf_matrix_row(&f->weights, output);
    if (f->kind == CF_PROJECTION_LINEAR)
        return toy_dot(weights, cf_matrix_row(&g->weights, output), f->inputs);
    double sum = 0;
    for (size_t i = 0; i < f->basis.rows; i++)
        sum += weights[i] * output_of(g, cf_matrix_row(&f->basis, i), output);
    return sum;
}

/* Both objectives are sums of one such term for each output. */
typedef double Objective(const ToyFit *fit, const CfMatrix *targets, size_t output);

/* Eq. 11 for linear maps, and Eq. 14 for kernel maps. */
static double dsr_objective(const ToyFit *fit, const CfMatrix *targets, size_t output) {
    const CfSamples *all = &fit->problem->all;
    size_t count = all->features.rows;
    g_autofree double *f = g_new(double, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        f[i] = output_of(&fit->of[all->modalities[i]], cf_matrix_row(&all->features, i), output);
        sum += pow(cf_matrix_row(targets, i)[output] - f[i], 2) / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (all->modalities[i] == all->modalities[j])
                sum += (all->subjects[i] == all->subjects[j] ? LAMBDA : -ETA) * pow(f[i] - f[j], 2);
    for (int m = 0; m < all->modality_count; m++)
        sum += XI * inner_product(&fit->of[m], &fit->of[m], output);
    return sum;
}

static double csr_objective(const ToyFit *fit, const CfMatrix *targets, size_t output) {
    const CfSamples *all = &fit->problem->all;
    const CfProjection *f = fit->of;
    double sum = 0;
    for (size_t i = 0; i < all->features.rows; i++) {
        int m = all->modalities[i];
        double miss = cf_matrix_row(targets, i)[output] -
                      output_of(&f[m], cf_matrix_row(&all->features, i), output);
        sum += miss * miss / (double)fit->problem->of[m].features.rows;
    }
    double norms = inner_product(f, f, output) + inner_product(f + 1, f + 1, output);
    return sum + ETA * (norms - 2 * inner_product(f, f + 1, output)) + LAMBDA * norms;
}

/* The objectives are quadratic, so central differences give the gradient exactly. */
static void assert_minimum(ToyFit *fit, Objective *objective) {
    g_auto(CfMatrix) targets = targets_of(fit->problem);
    for (int m = 0; m < fit->problem->all.modality_count; m++) {
        CfMatrix *weights = &fit->of[m].weights;
        ck_assert_uint_eq(weights->rows, targets.columns);
        for (size_t i = 0; i < weights->rows * weights->columns; i++) {
            size_t output = i / weights->columns;
            float solution = weights->values[i];
            double here = objective(fit, &targets, output);
            weights->values[i] = solution + 1;
            double above = objective(fit, &targets, output);
            weights->values[i] = solution - 1;
            double below = objective(fit, &targets, output);
            weights->values[i] = solution;
            ck_assert_double_eq_tol((above - below) / 2, 0, 3e-6);
            ck_assert_double_gt(above, here);
        }
    }
}

/* With three features the linear forms solve over features, and with twelve over samples. */
static const struct {
    const char *dsr, *csr;
    size_t length;
} forms[] = {{"ldsr", "lcsr", 3}, {"ldsr", "lcsr", 12}, {"kdsr", "kcsr", 5}};

/* Unequal classes, and one sample moved so that the modalities differ in size too. */
static CfSamples lopsided_samples(int modalities, size_t length) {
    CfSamples samples = toy_samples((ToyShape){4, modalities, 1, true, length, 0.5F});
    samples.modalities[0] = 1;
    return samples;
}

START_TEST(dsr_minimises_equations_11_and_14) {
    g_auto(CfSamples) samples = lopsided_samples(3, forms[_i].length);
    g_autofree char *settings =
        g_strdup_printf("xi=%g lambda=%g eta=%g", XI, LAMBDA * 4, ETA * 4 * 3 / 2);
    g_autoptr(ToyFit) fit = toy_fit(forms[_i].dsr, settings, &samples, NULL);
    ck_assert(cf_prefers_features(fit->problem) == (_i != 1));
    assert_minimum(fit, dsr_objective);
}
END_TEST

START_TEST(csr_minimises_its_objective) {
    g_auto(CfSamples) samples = lopsided_samples(2, forms[_i].length);
    g_autofree char *settings = g_strdup_printf("lambda=%g eta=%g", LAMBDA, ETA);
    g_autoptr(ToyFit) fit = toy_fit(forms[_i].csr, settings, &samples, NULL);
    assert_minimum(fit, csr_objective);
}
END_TEST

static CfMatrix cross_modal_products(const ToyFit *fit) {
    g_auto(CfMatrix) first = toy_outputs(fit, 0);
    g_auto(CfMatrix) second = toy_outputs(fit, 1);
    return cf_matrix_dots(&first, &second);
}

/* Columns of zeros change nothing, but send the method through the linear kernel. */
START_TEST(a_linear_kernel_agrees_with_the_shorter_linear_form) {
    const char *method = _i ? "lcsr" : "ldsr";
    g_auto(CfSamples) samples = toy_samples((ToyShape){30, 2, 1, true, 5, 0.5F});
    g_autoptr(ToyFit) linear = toy_fit(method, "", &samples, NULL);
    CfMatrix padded = cf_matrix_new(samples.features.rows, 100);
    cf_matrix_add(&padded, 0, 0, 1, &samples.features);
    cf_matrix_replace(&samples.features, padded);
    g_autoptr(ToyFit) kernel = toy_fit(method, "", &samples, NULL);
    ck_assert_uint_eq(linear->of[0].weights.rows, 10);
    ck_assert_uint_eq(kernel->of[0].weights.rows, 29);
    g_auto(CfMatrix) actual = cross_modal_products(linear);
    g_auto(CfMatrix) expected = cross_modal_products(kernel);
    assert_matrix_near(&actual, &expected, 1e-5);
}
END_TEST

START_TEST(the_kernel_width_is_a_multiple_of_the_median_distance) {
    g_autoptr(GError) error = NULL;
    CfProblem problem = {.all.features = {3, 1, (float[]){0, 1, 4}}};
    float sigma;
    assert_ok(cf_kernel_width(&problem, 2, &sigma, &error));
    ck_assert_float_eq(sigma, 6);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_targets_are_an_orthonormal_basis_of_the_people);
    tcase_add_loop_test(tests, dsr_minimises_equations_11_and_14, 0, G_N_ELEMENTS(forms));
    tcase_add_loop_test(tests, csr_minimises_its_objective, 0, G_N_ELEMENTS(forms));
    tcase_add_loop_test(tests, a_linear_kernel_agrees_with_the_shorter_linear_form, 0, 2);
    tcase_add_test(tests, the_kernel_width_is_a_multiple_of_the_median_distance);
}
