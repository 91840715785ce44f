/* Several contenders on the same divisions of one data set. */
#pragma once

#include "core/eval/protocol.h"
#include "core/eval/result.h"

#include <stdio.h>

typedef struct {
    const CfDataset *dataset;
    CfProtocol protocol;
    CfClassifier classifier;
    GArray *contenders; /* of CfContender */
    GArray *portions;   /* of double, rising: the shares of the training people to try */
    GArray *figures;    /* of CfFigure; the first is rank-1 */
    FILE *scores;       /* receives every score as CSV, unless it is NULL */
    const CfProgress *progress;
} CfExperiment;

/* An array of CfResult: for each model one, and for each method one for each portion. */
GArray *cf_experiment_run(const CfExperiment *experiment, GError **error);

/* The result's name, with its portion where the experiment has several. */
char *cf_result_name(const CfExperiment *experiment, const CfResult *result);

/* How the samples were divided, and how many there were, as sentences. */
char *cf_experiment_describe(const CfExperiment *experiment, const CfResult *result);

/* Whether any of the results supports a figure; wide tables leave the others out. */
bool cf_results_support(const GArray *results, unsigned figure);

/* A sentence that names those others, or "". */
char *cf_experiment_unsupported(const CfExperiment *experiment, const GArray *results);
