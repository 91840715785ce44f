/* Exact top-k cosine search over subjects, each with any number of templates.
 *
 * Comparing a query with float32 templates is limited by the speed of memory. So the index holds
 * only scalar-quantised codes of 8 bits a value, and a search narrows the field in stages:
 *
 *     1. The upper 4 bits of every code give an upper bound on its score.      scan.h, scanner.h
 *     2. The lower 4 bits tighten that bound for the rows that are left.       pruner.h
 *     3. The few that remain get tight bounds from both sides.                 shortlist.h
 *     4. About 2k are re-ranked by float32 values, which the caller supplies.  rerank.h
 *
 * Stage 3 gives a cutoff, a score that k subjects are proved to reach. A row is pruned only when
 * its upper bound is below the cutoff, so the result is that of brute force, ties included.
 * quantize.h defines the codes, query.h proves the bounds, and table.h lays them out in memory.
 *
 * Any call but cf_index_free() may run on any thread at any time; shared_table.h has the locks. A
 * write is seen whole or not at all, and by every search that starts after it returns. The index
 * copies what it is given, and keeps no pointer of the caller's. */
#pragma once

#include "core/runtime/search/code.h"
#include "core/runtime/search/options.h"
#include "core/runtime/search/request.h"

typedef struct CfIndex CfIndex;

/* The caller frees it. An empty index takes next to no memory. */
CfIndex *cf_index_new(size_t dimension);
void cf_index_free(CfIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfIndex, cf_index_free)

/* Adds all or none. `codes` holds `count` codes end to end. */
bool cf_index_add(CfIndex *index, const CfEntry *entries, const void *codes, size_t count,
                  GError **error);

/* Each of these reads every entry once, and returns how many templates it found. Removal wipes the
 * codes. */
size_t cf_index_remove(CfIndex *index, const int64_t *ids, size_t count);
size_t cf_index_move(CfIndex *index, int64_t id, int64_t to_subject);
size_t cf_index_merge(CfIndex *index, int64_t from_subject, int64_t to_subject);

size_t cf_index_size(CfIndex *index);
size_t cf_index_subjects(CfIndex *index);

/* How many templates of that kind the subject has. */
size_t cf_index_holding(CfIndex *index, int64_t subject, int kind);

/* A number that rises with every write. */
uint64_t cf_index_version(CfIndex *index);

/* Every CfEntry, by rising id. The caller owns the array. */
GArray *cf_index_entries(CfIndex *index);

/* Counts the chosen subjects' templates of each kind and returns their sum. Only with a filter does
 * it read the entries. */
size_t cf_index_count(CfIndex *index, CfFilter filter, size_t counts[CF_INDEX_KINDS]);

/* Runs `count` searches in one scan. Calls that arrive together on a large index share a scan too,
 * and it spreads over the cores. Fails if a query is all zero or not finite, or `fetch` does. */
bool cf_index_search(CfIndex *index, CfSearch *searches, size_t count, CfSource source,
                     GError **error);

/* Runs up to CF_RANGE_BATCH range searches on the calling thread, giving way to writes every few
 * milliseconds. Each finds every subject with a template that reaches its minimum score, and
 * perhaps some that just miss it. Of more than CF_RANGE_HITS it keeps nearly the best. Fails only
 * for lack of memory. */
bool cf_index_range_search(CfIndex *index, CfRangeSearch *searches, size_t count, GError **error);

/* Approximate scores (off by about a tenth of their spread) against a few hundred subjects, or all
 * if there are fewer, with one template of each kind that they have. Which ones depends only on
 * what the index holds. Returns how many were written. */
size_t cf_index_score_cohort(CfIndex *index, const float *query,
                             CfIndexScore scores[CF_INDEX_COHORT]);
