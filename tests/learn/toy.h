/* Seeded samples with a known structure, and plain arithmetic to check results with. */
#pragma once

#include "core/trainer/learn/learner.h"
#include "core/trainer/learn/train.h"
#include "tests/support/test.h"

/* Entries uniform in (-1, 1). */
CfMatrix toy_matrix(size_t rows, size_t columns, uint32_t seed);

typedef struct {
    int people, modalities;
    int each;    /* samples of a person in a modality */
    bool uneven; /* person p has p % 3 more */
    size_t length;
    float noise;
} ToyShape;

/* A person is a hidden vector that each modality sees through its own linear map. Modalities are
 * interleaved, and rows have unit length. */
CfSamples toy_samples(ToyShape shape);

/* A recipe whose features have this shape. */
CfRecipe toy_recipe(int bands, int rows, int columns);

/* A problem and the projections that a method fitted to it. */
typedef struct {
    CfRecipe recipe;
    CfProblem *problem;
    CfProjection of[CF_MAX_MODALITIES];
} ToyFit;

/* `settings` are separated by spaces. With no `recipe`, the features are one row. */
ToyFit *toy_fit(const char *method, const char *settings, const CfSamples *samples,
                const CfRecipe *recipe);
void toy_fit_free(ToyFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToyFit, toy_fit_free)

/* The projected samples of one modality. */
CfMatrix toy_outputs(const ToyFit *fit, int modality);

double toy_dot(const float *a, const float *b, size_t count);

void assert_matrix_near(const CfMatrix *actual, const CfMatrix *expected, double tolerance);

/* Asserts that the rows solve left v = value right v, and for its smallest values in order. */
void assert_smallest_eigenvectors(const CfMatrix *vectors, const CfMatrix *left,
                                  const CfMatrix *right, double tolerance);
