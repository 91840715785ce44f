/* Exact search of one gallery, or of several as one.
 *
 * The index finds templates; their values, names and metadata come from the database each time. So
 * however far an index lags, it cannot bring up someone who has been erased. A search that a write
 * overtakes is made again. */
#pragma once

#include "server/gallery/subjects.h"
#include "server/gallery/vectors.h"

enum { MAX_SEARCHED_GALLERIES = 64 }; /* the caller keeps to it */

typedef struct {
    size_t templates; /* that were searched; the rest are subjects */
    size_t enrolled;  /* within the key's filter */
    size_t searched;
    size_t missing; /* left out only for lack of a field */
} SearchCounts;

/* It borrows all that it points to, and candidates borrow its galleries' names. */
typedef struct {
    Engine *engine;
    const char *gallery;
    const float *probe; /* the model's dimension, of any length but zero */
    size_t top_k;
    const char *filter;          /* as in condition.h, or NULL */
    char *const *galleries;      /* if not NULL, these in place of `gallery`, searched as one */
    uint32_t skipped_modalities; /* a bit for each whose templates are no candidates */
    int64_t skipped_subject;     /* who is no candidate, or 0 */
    bool wants_cohort;
    SearchCounts *counts; /* set by the search, unless it is NULL */
} Search;

/* The most text (names, ids and metadata) in the candidates of one search, or of one reply. */
enum { MAX_CANDIDATE_BYTES = 64 << 20 };

/* Gives false, with CF_ERROR_TOO_LARGE, if `bytes` of candidates are past that limit. */
bool candidates_check_size(size_t bytes, GError **error);

/* `found` starts zeroed, and is to be cleared whatever the outcome. */
bool search_gallery(Service *service, const Search *search, CfFound *found, GError **error);

/* A sample of the gallery without one subject, as in a search; empty while the gallery has no index
 * for this model. The caller frees its scores. */
CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject);
