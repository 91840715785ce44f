/* The cohort: a few hundred rows that show how strangers score against a query.
 *
 * It is drawn by person: it copies the first template of each kind of those subjects whose id
 * hashes to the lowest 1 / 2^level of its range. The level is set by the number of holdings alone,
 * where a holding is one subject's templates of one kind. So tables of the same templates have the
 * same cohort, whatever their history, and daemons that share a database agree on thresholds.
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

/* After a write, in which the rows of `table` from `first_new` on were added. With 0, the cohort is
 * drawn afresh. */
void cf_cohort_update(CfCohortRows *cohort, const CfTable *table, size_t holdings,
                      size_t first_new);

/* As cf_index_score_cohort(). It spoils `query` for searching. */
size_t cf_cohort_score(const CfCohortRows *cohort, CfQuery *query, CfIndexScore *scores);
