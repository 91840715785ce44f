/* An active-set method after Lawson and Hanson, with a sign for each atom. The atom whose
 * correlation with the residual most exceeds the penalty joins; the weights then move towards the
 * optimum for these atoms and signs, and an atom whose weight reaches zero on the way leaves.
 * Unlike coordinate descent, it is not slowed by atoms as alike as faces are. */
#include "core/runtime/linalg/lasso.h"

#include "core/runtime/linalg/algebra.h"

#include <math.h>

/* Shares of the largest correlation and of an atom's square that rounding can reach. */
static const double TOLERANCE = 2e-6, LEAST_PIVOT = 1e-7;
enum { STEPS_PER_ATOM = 8 };

typedef struct {
    const CfLasso *lasso;
    CfSupport *support;
    double signs[CF_MAX_SUPPORT];
    double *factor; /* lower Cholesky factor of the support's Gram matrix, rows packed */
    float *slack;   /* c - G w */
} Solver;

static double *factor_row(const Solver *solver, size_t row) {
    return solver->factor + row * (row + 1) / 2;
}

static void substitute_forward(const Solver *solver, double *x) {
    for (size_t i = 0; i < solver->support->count; i++) {
        const double *row = factor_row(solver, i);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < i; j++)
            sum += row[j] * x[j];
        x[i] = (x[i] - sum) / row[i];
    }
}

static void substitute_back(const Solver *solver, double *x) {
    for (size_t i = solver->support->count; i-- > 0;) {
        const double *row = factor_row(solver, i);
        double solved = x[i] /= row[i];
        for (size_t j = 0; j < i; j++)
            x[j] -= row[j] * solved;
    }
}

/* An atom in the span of the others gets a tiny pivot, and the long step that follows ends by
 * pushing one of them out. */
static void join(Solver *solver, size_t atom) {
    CfSupport *support = solver->support;
    const float *dots = cf_matrix_row(solver->lasso->gram, atom);
    double *row = factor_row(solver, support->count), pivot = dots[atom];
    for (size_t i = 0; i < support->count; i++)
        row[i] = dots[support->atoms[i]];
    substitute_forward(solver, row);
    for (size_t i = 0; i < support->count; i++)
        pivot -= row[i] * row[i];
    row[support->count] = sqrt(MAX(pivot, LEAST_PIVOT * dots[atom]));
    solver->signs[support->count] = copysign(1, solver->slack[atom]);
    support->atoms[support->count] = atom;
    support->weights[support->count++] = 0;
}

/* Each later row moves up by one, after a Givens rotation has cleared its last entry. */
static void leave(Solver *solver, size_t place) {
    CfSupport *support = solver->support;
    for (size_t i = place; i + 1 < support->count; i++) {
        const double *next = factor_row(solver, i + 1);
        double length = hypot(next[i], next[i + 1]);
        double cosine = next[i] / length, sine = next[i + 1] / length;
        for (size_t below = i + 1; below < support->count; below++) {
            double *pair = factor_row(solver, below) + i, first = pair[0];
            pair[0] = cosine * first + sine * pair[1];
            pair[1] = cosine * pair[1] - sine * first;
        }
        memcpy(factor_row(solver, i), next, (i + 1) * sizeof *next);
        solver->signs[i] = solver->signs[i + 1];
        support->atoms[i] = support->atoms[i + 1];
        support->weights[i] = support->weights[i + 1];
    }
    support->count--;
}

/* Whether the weights reached the support's optimum; if not, one atom has left. */
static bool advance(Solver *solver) {
    CfSupport *support = solver->support;
    double goal[CF_MAX_SUPPORT], share = 1;
    size_t count = support->count, blocker = count;
    for (size_t i = 0; i < count; i++)
        goal[i] = solver->lasso->correlations[support->atoms[i]] -
                  solver->lasso->penalty * solver->signs[i];
    substitute_forward(solver, goal);
    substitute_back(solver, goal);
    for (size_t i = 0; i < count; i++) {
        double weight = support->weights[i];
        if (goal[i] * solver->signs[i] < 0 && weight / (weight - goal[i]) <= share) {
            share = weight / (weight - goal[i]);
            blocker = i;
        }
    }
    for (size_t i = 0; i < count; i++)
        support->weights[i] += share * (goal[i] - support->weights[i]);
    if (blocker < count)
        leave(solver, blocker);
    return blocker == count;
}

/* Brings `slack` up to date, with zero for atoms that cannot join, and returns its largest. */
static size_t find_candidate(Solver *solver) {
    const CfLasso *lasso = solver->lasso;
    const CfSupport *support = solver->support;
    size_t size = lasso->gram->rows;
    float *slack = memcpy(solver->slack, lasso->correlations, size * sizeof *slack);
    for (size_t i = 0; i < support->count; i++)
        cf_add_scaled(slack, (float)-support->weights[i],
                      cf_matrix_row(lasso->gram, support->atoms[i]), size);
    for (size_t i = 0; i < support->count; i++)
        slack[support->atoms[i]] = 0;
    if (lasso->excluded)
        slack[*lasso->excluded] = 0;
    for (size_t i = 0; lasso->non_negative && i < size; i++)
        slack[i] = MAX(slack[i], 0);
    return cf_largest_magnitude(slack, size);
}

void cf_lasso_solve(const CfLasso *lasso, CfSupport *support) {
    size_t size = lasso->gram->rows, limit = MIN(size, CF_MAX_SUPPORT);
    support->count = 0;
    if (size == 0)
        return;
    g_autofree double *factor = g_new(double, limit *(limit + 1) / 2);
    g_autofree float *slack = g_new(float, size);
    Solver solver = {.lasso = lasso, .support = support, .factor = factor, .slack = slack};
    double largest = fabsf(lasso->correlations[cf_largest_magnitude(lasso->correlations, size)]);
    for (size_t step = 0; step < STEPS_PER_ATOM * limit && support->count < limit; step++) {
        size_t atom = find_candidate(&solver);
        if (!(fabsf(slack[atom]) > lasso->penalty + TOLERANCE * largest))
            break;
        join(&solver, atom);
        while (!advance(&solver))
            continue;
    }
}

/* The v >= 0 that minimises 1/2 v'(S + 11')v - 1'v is a multiple of the answer, since for
 * v = t w the best t leaves -1 / 2(w'S w + 1). */
void cf_simplex_solve(const CfMatrix *square, CfSupport *support) {
    size_t size = square->rows;
    double scale = cf_matrix_mean_diagonal(square), sum = 0;
    g_auto(CfMatrix) lifted = cf_matrix_new(size, size);
    g_autofree float *ones = g_new(float, size);
    for (size_t i = 0; i < size * size; i++)
        lifted.values[i] = 1 + (scale > 0 ? (float)(square->values[i] / scale) : 0);
    for (size_t i = 0; i < size; i++)
        ones[i] = 1;
    cf_lasso_solve(&(CfLasso){.gram = &lifted, .correlations = ones, .non_negative = true},
                   support);
    for (size_t i = 0; i < support->count; i++)
        sum += support->weights[i];
    for (size_t i = 0; i < support->count; i++)
        support->weights[i] /= sum;
}
