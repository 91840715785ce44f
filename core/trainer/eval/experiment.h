/* Several systems on the same divisions of one data set. The caller releases every array and text
 * that these functions return. */
#pragma once

#include "core/trainer/eval/protocol.h"
#include "core/trainer/eval/result.h"

#include <stdio.h>

typedef struct {
    const CfDataset *dataset;
    CfProtocol protocol;
    CfClassifier classifier;
    GArray *systems;          /* of CfSystem */
    GArray *portions;         /* of double, rising: the shares of the training people to try */
    GArray *figures;          /* of CfFigure; the first is rank-1 */
    const char *group_column; /* splits the errors by a manifest's column, unless it is NULL */
    FILE *scores;             /* receives every score as CSV, unless it is NULL */
    bool traced;              /* as cf_pairs_are_traced() found */
    const char *date;         /* for the reports, in RFC 3339 */
    const CfProgress *progress;
} CfExperiment;

/* An array of CfResult, by system, then by the probes' modality, then for a method by portion.
 * Modalities are kept apart because each has its own thresholds. */
GArray *cf_experiment_run(const CfExperiment *experiment, GError **error);

/* A series is one system's results with one modality; its last has the most training. */
bool cf_result_ends_series(const GArray *results, unsigned index);
char *cf_series_name(const CfResult *result);

/* The series' name, with the portion where the experiment has several. */
char *cf_result_name(const CfExperiment *experiment, const CfResult *result);

/* How the samples were divided, and how many there were, as sentences. */
char *cf_experiment_describe(const CfExperiment *experiment, const GArray *results);

/* Whether any of the results supports a figure; wide tables leave the others out. */
bool cf_results_support(const GArray *results, unsigned figure);

/* A sentence that names those others, or "". */
char *cf_experiment_unsupported(const CfExperiment *experiment, const GArray *results);
