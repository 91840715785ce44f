/* Weighted, directed neighbourhood graphs over the rows of a matrix. W is the matrix of weights.
 * The caller releases each graph, criterion and matrix that is returned. */
#pragma once

#include "core/trainer/learn/learner.h"

enum { CF_MAX_NEIGHBOURS = 512 };

typedef struct {
    size_t to;
    float weight;
} CfEdge;

typedef struct {
    size_t count;
    CfEdge *edges;
} CfNeighbours;

typedef struct {
    size_t size;
    CfNeighbours *of;
} CfGraph;

void cf_graph_free(CfGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfGraph, cf_graph_free)

/* Each row's `count` nearest others, weighted exp(-d^2 / t), where t is the mean of those d^2. */
CfGraph *cf_graph_of_nearest(const CfMatrix *rows, size_t count);

/* RTPP's graph. A row's neighbours are the support of its lasso on the other rows, with `penalty`
 * a share of the least penalty that would leave none. The weights are the non-negative ones that
 * sum to one and rebuild the row best. */
CfGraph *cf_graph_of_lasso(const CfMatrix *rows, double penalty, const CfProgress *progress,
                           GError **error);

double cf_graph_total_weight(const CfGraph *graph);

/* L rows, for the Laplacian L of W + W'. So rows'L rows = sum w_ij (x_i - x_j)(x_i - x_j)'. */
CfMatrix cf_graph_laplacian_times(const CfGraph *graph, const CfMatrix *rows);

/* The eigenproblem that a graph poses on samples X: the smallest v of left v = value right v. */
typedef struct {
    CfMatrix left, right;
} CfCriterion;

void cf_criterion_clear(CfCriterion *criterion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfCriterion, cf_criterion_clear)

typedef CfCriterion CfCriterionMaker(const CfGraph *graph, const CfMatrix *rows);

/* NPE and RTPP: R'R against X'X, for R = X - W X with each row of W scaled to sum to one. */
CfCriterionMaker cf_criterion_of_reconstruction;
/* LPP: X'L X against X'D X, where D holds the degrees. */
CfCriterionMaker cf_criterion_of_locality;

/* The `count` smallest eigenvectors at unit length, after a small ridge is added to `right`. */
bool cf_smallest_directions(CfCriterion *criterion, size_t count, CfMatrix *directions,
                            GError **error);
