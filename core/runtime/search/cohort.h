/* The cohort: a few hundred rows that show how strangers score against a query.
 *
 * It is a copy of the rows whose id hashes to the lowest 1 / 2^level of its range, with the level
 * set by the table's size alone. So tables of the same templates have the same cohort, in whatever
 * order they were added and removed, and daemons that share a database agree on thresholds.
 *
 * The lock of the table that it is drawn from guards it too. */
#pragma once

#include "core/runtime/search/query.h"
#include "core/runtime/search/table.h"

/* Starts as {.table.groups = ...}. */
typedef struct {
    CfTable table;
    int level;
} CfCohortRows;

/* Makes room for the cohort of a table of `size` rows. Fails only for lack of memory. */
bool cf_cohort_reserve(CfCohortRows *cohort, size_t size);

/* After a write, in which the rows of `table` from `first_new` on were added. */
void cf_cohort_update(CfCohortRows *cohort, const CfTable *table, size_t first_new);

/* As cf_index_score_cohort(). It spoils `query` for searching. */
size_t cf_cohort_score(const CfCohortRows *cohort, CfQuery *query, CfIndexScore *scores);
