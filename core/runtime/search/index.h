/* Exact top-k cosine search over subjects, each with any number of templates.
 *
 * An index holds only compact codes, about a byte a value. They prove that all but a few
 * templates are out of reach; the caller supplies the float32 values of those few.
 *
 * Any call but cf_index_free() may run on any thread at any time. A write is seen whole or not at
 * all, and by every search that starts after it returns. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/search/entry.h"

/* Codes may be saved, and are good for as long as this number stays the same. */
enum { CF_CODE_FORMAT = 1 };

size_t cf_code_size(size_t dimension);

/* Writes cf_code_size() bytes that depend on `values` alone, which may have any length but zero.
 * Returns false if they are all zero or one is not finite. `code` needs no alignment. */
bool cf_code_encode(const float *values, size_t dimension, void *code);

/* The score that a search reports, to the last bit; 0 if either vector is all zero. */
float cf_cosine(const float *a, const float *b, size_t dimension);

typedef struct CfIndex CfIndex;

/* An empty index takes next to no memory. */
CfIndex *cf_index_new(size_t dimension);
void cf_index_free(CfIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfIndex, cf_index_free)

/* Adds all or none. `codes` holds `count` codes end to end. */
bool cf_index_add(CfIndex *index, const CfEntry *entries, const void *codes, size_t count,
                  GError **error);

/* Each of these is one pass over the entries, and returns how many templates it found. Removal
 * wipes the codes. */
size_t cf_index_remove(CfIndex *index, const int64_t *ids, size_t count);
size_t cf_index_move(CfIndex *index, int64_t id, int64_t to_subject);
size_t cf_index_merge(CfIndex *index, int64_t from_subject, int64_t to_subject);

size_t cf_index_size(CfIndex *index);

/* A number that rises with every write. */
uint64_t cf_index_version(CfIndex *index);

/* Every CfEntry, by rising id. The caller owns the array. */
GArray *cf_index_entries(CfIndex *index);

/* Counts the chosen subjects' templates of each kind and returns their sum. Only a filter costs a
 * pass. */
size_t cf_index_count(CfIndex *index, CfFilter filter, size_t counts[CF_INDEX_KINDS]);

/* Where the float32 values are kept. `fetch` copies those of ids[i] to values + i * dimension and
 * sets found[i], which starts false; a template deleted meanwhile is just left out. It runs on the
 * searching thread with no lock held: about twice a search, for some 2 * top_k templates in all. */
typedef struct {
    bool (*fetch)(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  GError **error);
    void *context;
} CfSource;

typedef struct {
    const float *values; /* of any length but zero */
    size_t top_k;
    CfFilter filter;
    CfHit *hits;      /* room for top_k; filled best first, equal scores by lower subject */
    size_t hit_count; /* set by the search */
} CfSearch;

/* Runs `count` searches in one scan. Calls that arrive together on a large index share a scan
 * too, and it spreads over the cores. Fails if a query is all zero or not finite, or `fetch` does.
 */
bool cf_index_search(CfIndex *index, CfSearch *searches, size_t count, CfSource source,
                     GError **error);

enum { CF_RANGE_BATCH = 64 };

/* Runs up to CF_RANGE_BATCH range searches on the calling thread, giving way to writes every few
 * milliseconds. Each finds every subject with a template that reaches its minimum score, and
 * perhaps some that just miss it. Of more than CF_RANGE_HITS it keeps nearly the best. Fails only
 * for lack of memory. */
bool cf_index_range_search(CfIndex *index, CfRangeSearch *searches, size_t count, GError **error);

enum { CF_INDEX_SAMPLE = 1024 };

typedef struct {
    int64_t subject;
    float score;
    uint8_t kind;
} CfSampled;

/* Approximate scores (off by about a tenth of their spread) against a few hundred templates, or all
 * if there are fewer, with at most one of each subject and kind. Which ones depends only on what
 * the index holds. Returns how many were written. */
size_t cf_index_sample(CfIndex *index, const float *query, CfSampled scores[CF_INDEX_SAMPLE]);

/* Settings for the whole process; make them while no search runs. */

/* The most threads that work on one scan; 0, the default, is one for each core. */
void cf_search_set_threads(size_t threads);

/* Forces "avx512", "avx2", "neon" or "portable"; NULL, the default, is the best one here. */
bool cf_search_set_kernel(const char *name, GError **error);
const char *cf_search_kernel(void);
