#include "core/trainer/learn/graph.h"

#include "core/runtime/linalg/lasso.h"

#include <math.h>
#include <stdatomic.h>

enum { BLOCK_ROWS = 512 };
static const double RIDGE = 1e-5; /* in mean diagonal entries */

static CfGraph *graph_new(size_t size) {
    CfGraph *graph = g_new(CfGraph, 1);
    *graph = (CfGraph){size, g_new0(CfNeighbours, size)};
    return graph;
}

void cf_graph_free(CfGraph *graph) {
    for (size_t i = 0; i < graph->size; i++)
        g_free(graph->of[i].edges);
    g_free(graph->of);
    g_free(graph);
}

static double weight_of(const CfNeighbours *neighbours) {
    double sum = 0;
    for (size_t e = 0; e < neighbours->count; e++)
        sum += neighbours->edges[e].weight;
    return sum;
}

double cf_graph_total_weight(const CfGraph *graph) {
    double sum = 0;
    for (size_t i = 0; i < graph->size; i++)
        sum += weight_of(&graph->of[i]);
    return sum;
}

/* The `count` nearest rows in order, with squared distances for weights. */
static CfNeighbours find_nearest(size_t self, const float *dots, const float *norms, size_t size,
                                 size_t count) {
    CfNeighbours found = {0, g_new(CfEdge, count + 1)};
    for (size_t other = 0; other < size; other++) {
        if (other == self)
            continue;
        float square = MAX(norms[self] + norms[other] - 2 * dots[other], 0);
        size_t place = found.count;
        for (; place > 0 && found.edges[place - 1].weight > square; place--)
            found.edges[place] = found.edges[place - 1];
        found.edges[place] = (CfEdge){other, square};
        found.count = MIN(found.count + 1, count);
    }
    return found;
}

static void apply_heat_kernel(CfGraph *graph) {
    double width = cf_graph_total_weight(graph) / (double)(graph->size * graph->of[0].count);
    for (size_t i = 0; i < graph->size; i++)
        for (size_t e = 0; e < graph->of[i].count; e++) {
            float *weight = &graph->of[i].edges[e].weight;
            *weight = width > 0 ? (float)exp(-*weight / width) : 1;
        }
}

CfGraph *cf_graph_of_nearest(const CfMatrix *rows, size_t count) {
    CfGraph *graph = graph_new(rows->rows);
    g_autofree float *norms = g_new(float, rows->rows);
    for (size_t i = 0; i < rows->rows; i++)
        norms[i] = cf_dot(cf_matrix_row(rows, i), cf_matrix_row(rows, i), rows->columns);
    for (size_t first = 0; first < rows->rows; first += BLOCK_ROWS) {
        CfMatrix block = cf_matrix_view(rows, first, MIN(BLOCK_ROWS, rows->rows - first));
        g_auto(CfMatrix) dots = cf_matrix_dots(&block, rows);
        for (size_t i = 0; i < block.rows; i++)
            graph->of[first + i] =
                find_nearest(first + i, cf_matrix_row(&dots, i), norms, rows->rows, count);
    }
    apply_heat_kernel(graph);
    return graph;
}

typedef struct {
    const CfMatrix *gram;
    double penalty;
    CfGraph *graph;
    const CfProgress *progress;
    atomic_size_t done;
} LassoJob;

/* The Gram matrix of the differences between row `self` and each atom of its support. */
static CfMatrix local_gram(const CfMatrix *gram, size_t self, const CfSupport *support) {
    CfMatrix local = cf_matrix_new(support->count, support->count);
    const float *own = cf_matrix_row(gram, self);
    for (size_t i = 0; i < support->count; i++)
        for (size_t j = 0; j < support->count; j++) {
            size_t a = support->atoms[i], b = support->atoms[j];
            cf_matrix_row(&local, i)[j] =
                (float)((double)own[self] - own[a] - own[b] + cf_matrix_row(gram, a)[b]);
        }
    return local;
}

static void link_by_lasso(size_t self, void *context) {
    LassoJob *job = context;
    const float *dots = cf_matrix_row(job->gram, self);
    float largest = 0;
    for (size_t other = 0; other < job->gram->rows; other++)
        largest = other == self ? largest : MAX(largest, fabsf(dots[other]));
    CfSupport support, weights;
    cf_lasso_solve(&(CfLasso){job->gram, dots, job->penalty * largest, .excluded = &self},
                   &support);
    g_auto(CfMatrix) local = local_gram(job->gram, self, &support);
    cf_simplex_solve(&local, &weights);

    CfEdge *edges = g_new(CfEdge, weights.count);
    for (size_t e = 0; e < weights.count; e++)
        edges[e] = (CfEdge){support.atoms[weights.atoms[e]], (float)weights.weights[e]};
    job->graph->of[self] = (CfNeighbours){weights.count, edges};
    cf_progress(job->progress, "finding neighbours", ++job->done, job->gram->rows);
}

CfGraph *cf_graph_of_lasso(const CfMatrix *rows, double penalty, const CfProgress *progress,
                           GError **error) {
    if (!cf_check_square_fits(rows->rows, sizeof(float), error))
        return NULL;
    g_auto(CfMatrix) gram = cf_matrix_gram(rows);
    LassoJob job = {&gram, penalty, graph_new(rows->rows), progress, 0};
    cf_parallel_for_blas(rows->rows, link_by_lasso, &job);
    return job.graph;
}

/* Adds, for each edge and from each of its ends, w (x_here + `far` x_there) to that end's row.
 * A `far` of -1 gives the Laplacian, and 0 the degrees. */
static CfMatrix sum_over_edges(const CfGraph *graph, const CfMatrix *rows, float far) {
    CfMatrix sums = cf_matrix_new(rows->rows, rows->columns);
    for (size_t i = 0; i < graph->size; i++)
        for (size_t e = 0; e < graph->of[i].count; e++) {
            CfEdge edge = graph->of[i].edges[e];
            size_t ends[2] = {i, edge.to};
            for (int end = 0; end < 2; end++) {
                float *sum = cf_matrix_row(&sums, ends[end]);
                cf_add_scaled(sum, edge.weight, cf_matrix_row(rows, ends[end]), rows->columns);
                cf_add_scaled(sum, far * edge.weight, cf_matrix_row(rows, ends[1 - end]),
                              rows->columns);
            }
        }
    return sums;
}

CfMatrix cf_graph_laplacian_times(const CfGraph *graph, const CfMatrix *rows) {
    return sum_over_edges(graph, rows, -1);
}

void cf_criterion_clear(CfCriterion *criterion) {
    cf_matrix_clear(&criterion->left);
    cf_matrix_clear(&criterion->right);
}

CfCriterion cf_criterion_of_reconstruction(const CfGraph *graph, const CfMatrix *rows) {
    g_auto(CfMatrix) residuals = cf_matrix_copy(rows);
    for (size_t i = 0; i < graph->size; i++) {
        const CfNeighbours *neighbours = &graph->of[i];
        double sum = weight_of(neighbours);
        for (size_t e = 0; e < neighbours->count && sum > 0; e++)
            cf_add_scaled(cf_matrix_row(&residuals, i), (float)(-neighbours->edges[e].weight / sum),
                          cf_matrix_row(rows, neighbours->edges[e].to), rows->columns);
    }
    return (CfCriterion){cf_matrix_scatter(&residuals), cf_matrix_scatter(rows)};
}

CfCriterion cf_criterion_of_locality(const CfGraph *graph, const CfMatrix *rows) {
    g_auto(CfMatrix) differences = cf_graph_laplacian_times(graph, rows);
    g_auto(CfMatrix) weighed = sum_over_edges(graph, rows, 0);
    return (CfCriterion){cf_matrix_cross(rows, &differences), cf_matrix_cross(rows, &weighed)};
}

bool cf_smallest_directions(CfCriterion *criterion, size_t count, CfMatrix *directions,
                            GError **error) {
    CfMatrix *right = &criterion->right;
    cf_matrix_add_to_diagonal(right, (float)(RIDGE * cf_matrix_mean_diagonal(right)));
    g_auto(CfEigen) eigen = {0};
    if (!cf_eigen_solve(&criterion->left, right, CF_SMALLEST_FIRST, count, &eigen, error))
        return false;
    *directions = cf_matrix_copy(&eigen.vectors);
    for (size_t i = 0; i < directions->rows; i++)
        cf_normalize(cf_matrix_row(directions, i), directions->columns);
    return true;
}
