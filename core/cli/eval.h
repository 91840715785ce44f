/* The steps of `crossface eval`, each with the options that it reads. */
#pragma once

#include "core/cli/common.h"
#include "core/trainer/eval/experiment.h"

/* Who is compared: models, and methods with their features. */
typedef struct {
    GArray *contenders; /* of CfContender */
    GArray *features;   /* of CfFeatures, one for each distinct recipe */
    GPtrArray *models, *names, *settings;
} Field;

extern const GOptionEntry field_options[];
bool field_open(Field *field, char **models, GError **error);
void field_clear(Field *field);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Field, field_clear)
bool field_trains(const Field *field);
/* The bands that all the contenders agree on; methods take theirs from `training`. */
bool field_bands(const Field *field, const CfManifest *training, CfBands *bands, GError **error);
bool field_measure(Field *field, const CfDataset *dataset, GError **error);

/* On what: the data set, and how it is divided. */
extern const GOptionEntry data_options[];
CfDataset *open_test_data(const Field *field, CfExperiment *experiment, GError **error);
/* Adds the manifests that were named. */
void list_test_data(GPtrArray *paths);

void print_results(const CfExperiment *experiment, const GArray *results);

/* Appends the doubles of a comma-separated list, which may be NULL. "1%" is 0.01. Each must be
 * above 0 and at most `most`. */
bool read_numbers(const char *option, const char *list, double most, GArray *numbers,
                  GError **error);
