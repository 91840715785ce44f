/* Exact search of one gallery, or of several as one.
 *
 * The index finds templates; their values, names and metadata come from the database each time. So
 * however far an index lags, it cannot bring up someone who has been erased. A search that a write
 * overtakes is made again. */
#pragma once

#include "core/runtime/model/decision.h"
#include "server/gallery/subjects.h"
#include "server/gallery/vectors.h"

enum { MAX_SEARCHED_GALLERIES = 64 }; /* the caller keeps to it */

/* It borrows all that it points to. */
typedef struct {
    Engine *engine;
    const char *gallery;
    const float *probe; /* the model's dimension, of any length but zero */
    size_t top_k;
    const char *filter;          /* as in condition.h, or NULL */
    const char *key_filter;      /* the same; those whom it leaves out are in no count */
    char *const *galleries;      /* if not NULL, these in place of `gallery`, searched as one */
    uint32_t skipped_modalities; /* a bit for each whose templates are no candidates */
    bool wants_cohort, wants_counts;
    size_t vector_limit; /* how many of the candidates' templates to return; may be 0 */
} Search;

typedef struct {
    int64_t subject_ref;
    const char *gallery; /* one of the Search's own strings */
    char *subject, *metadata;
    char *template_id; /* the subject's best */
    CfComparison comparison;
} Candidate;

/* In subjects. */
typedef struct {
    size_t enrolled; /* within the key's filter */
    size_t searched;
    size_t missing; /* left out only for lack of a field */
} SearchCounts;

typedef struct {
    Candidate *candidates; /* one a subject, best first */
    size_t count;
    size_t searched;                     /* templates that passed the filter, */
    size_t templates[CF_MAX_MODALITIES]; /* and the same by modality */
    CfCohort cohort;                     /* a sample of the gallery, less the best candidate */
    Vectors vectors;                     /* of the best candidates first, until the limit */
    SearchCounts counts;
} SearchResult;

void search_result_clear(SearchResult *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SearchResult, search_result_clear)

/* Moves `candidate` to the head of a list that is not empty, in place of its subject's entry or
 * else of the last. `candidate` then holds the one that it displaced. */
void search_result_put_first(SearchResult *found, Candidate *candidate);

/* The most text (names, ids and metadata) in the candidates of one search, or of one reply. */
enum { MAX_CANDIDATE_BYTES = 64 << 20 };

/* Gives false, with CF_ERROR_TOO_LARGE, if `bytes` of candidates are past that limit. */
bool candidates_check_size(size_t bytes, GError **error);

/* `found` starts zeroed, and is to be cleared whatever the outcome. */
bool search_gallery(Service *service, const Search *search, SearchResult *found, GError **error);

/* A sample of the gallery without one subject, as in a search; empty while the gallery has no index
 * for this model. The caller frees its scores. */
CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject);
