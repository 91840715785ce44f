/* The rate of strangers asked for against the rate seen: by gallery size, and by group of people.
 */
#pragma once

#include "core/trainer/eval/figure.h"

/* The last two set each probe only against the subjects of its own group. */
typedef enum { CF_TEST_SEARCH, CF_TEST_SEARCH_WITHIN, CF_TEST_VERIFY_WITHIN, CF_TESTS } CfTest;

extern const char *const cf_test_names[CF_TESTS];

typedef struct {
    CfTest test;
    size_t size; /* of the gallery, in subjects */
    char *group; /* NULL for all probes */
    double asked;
    size_t people;                         /* behind the probes, in the first run */
    CfEstimate rank1, found, false_alarms; /* `rank1` is that of the whole gallery */
} CfBreakdownRow;

/* An empty array of CfBreakdownRow. */
GArray *cf_breakdown_new(void);

/* Adds a run to the rows for galleries of 1, 5, 50, 500 ... and all subjects, at the rate of each
 * CF_FIGURE_FOUND among `figures`. With a `column`, each of its values gets rows for every
 * test; those of verification are at the rate of each CF_FIGURE_VERIFIED. */
void cf_breakdown_add(GArray *rows, const GArray *figures, const char *column,
                      const CfTrial *trial);

/* Fails unless the manifests have such a column, with few enough values to name groups. */
bool cf_breakdown_check_column(const CfDataset *dataset, const char *column, GError **error);

enum { CF_BREAKDOWN_COLUMNS = 8 };
extern const char *const cf_breakdown_titles[CF_BREAKDOWN_COLUMNS + 1];

/* A table's row under those titles, for the caller to free with g_strfreev(). */
char **cf_breakdown_cells(const CfBreakdownRow *row);
