/* What `crossface eval` tests on: the data set, and how it is divided. */
#pragma once

#include "core/cli/eval_systems.h"

extern const GOptionEntry data_options[];

/* Also sets the experiment's protocol and portions. The caller frees the result. */
CfDataset *open_test_data(const Systems *systems, CfExperiment *experiment, GError **error);
/* Adds the manifests that were named. */
void list_test_data(GPtrArray *paths);

/* Appends the doubles of a comma-separated list, which may be NULL. "1%" is 0.01. Each must be
 * above 0 and at most `most`. */
bool read_numbers(const char *option, const char *list, double most, GArray *numbers,
                  GError **error);
