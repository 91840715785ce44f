/* What a method's `fit` is given, and the small things that methods share. A method is one file
 * that defines a CfMethod, and a row in methods.c. */
#pragma once

#include "core/runtime/linalg/symmetric.h"
#include "core/trainer/learn/method.h"

/* In the order of the method's parameters. */
typedef struct {
    double values[CF_MAX_PARAMETERS];
    bool chosen[CF_MAX_PARAMETERS]; /* by the user, as against left at the default */
} CfSettings;

struct CfProblem {
    /* Centred if the settings say so, in order of modality, with people numbered without gaps. */
    CfSamples all;
    CfSamples of[CF_MAX_MODALITIES]; /* views of each modality's rows */
    CfMatrix means[CF_MAX_MODALITIES];
    const CfRecipe *recipe;
    CfSettings settings;
    const CfProgress *progress;
};

/* Copies the samples, and borrows the recipe. */
CfProblem *cf_problem_new(const CfSamples *samples, const CfRecipe *recipe,
                          const CfSettings *settings);
void cf_problem_free(CfProblem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfProblem, cf_problem_free)

/* Calls `solve` for each modality, whose system has at most `size` unknowns, until one fails. The
 * calls may run on several threads at once, so each writes only its own modality's results. */
typedef bool CfModalitySolver(size_t modality, void *context, GError **error);
bool cf_solve_modalities(const CfProblem *problem, size_t size, CfModalitySolver *solve,
                         void *context, GError **error);

/* Every method's first parameter. */
enum { CF_CENTRE };
#define CF_CENTRE_PARAMETER(usual)                                                                 \
    [CF_CENTRE] = {"centre", "1 subtracts each modality's mean, then restores unit length",        \
                   usual,    0,                                                                    \
                   1,        true}

/* The last fields of a CfParameter, and the two of a CfMethod that give its parameters. */
#define CF_CANDIDATES(...)                                                                         \
    .candidate_count = sizeof((double[]){__VA_ARGS__}) / sizeof(double), .candidates = {__VA_ARGS__}
#define CF_PARAMETERS(array) .parameter_count = G_N_ELEMENTS(array), .parameters = (array)

/* For each person, the count of their rows, and the sum of the matching rows of `values`. The
 * caller releases both. */
int *cf_class_sizes(const CfSamples *samples);
CfMatrix cf_class_sums(const CfSamples *samples, const CfMatrix *values);

/* Refuses a size x size matrix that, at `bytes` an entry, would take most of the memory. */
bool cf_check_square_fits(size_t size, size_t bytes, GError **error);

/* Gives every modality a copy of the first one's projection. */
void cf_share_projection(const CfProblem *problem, CfProjection *projections);
