/* The values that the options leave open for each of a method's parameters. */
#pragma once

#include "core/trainer/learn/learner.h"

typedef struct {
    int count;
    double values[CF_MAX_CANDIDATES];
    bool chosen;
} CfChoices;

typedef struct {
    int parameter_count;
    CfChoices of[CF_MAX_PARAMETERS];
    size_t size; /* combinations; 1 where there is nothing to cross-validate */
} CfGrid;

bool cf_grid_read(const CfMethod *method, const CfTrainOptions *options, CfGrid *grid,
                  GError **error);

CfSettings cf_grid_point(const CfGrid *grid, size_t index);
