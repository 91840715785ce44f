/* Exact search of a gallery, and one subject's vectors. */
#pragma once

#include "core/runtime/model/decision.h"
#include "server/gallery/subjects.h"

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

/* Templates of unit length, one a row, as cf_sparse_residuals() takes them. */
typedef struct {
    CfMatrix values;
    int *owners; /* for each row, an index among the candidates */
    int *modalities;
} Vectors;

void vectors_clear(Vectors *vectors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vectors, vectors_clear)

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

/* All of one subject's templates, for a verification; `vectors` as `found` above. */
bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, Vectors *vectors, GError **error);

/* A stored template, as a probe. */
typedef struct {
    int64_t subject_ref;
    int modality;
    float *values; /* the caller's room for the model's dimension */
} StoredProbe;

/* A template whose subject `key_filter` leaves out is CF_ERROR_NOT_FOUND, as an unknown one is. */
bool search_read_template(Service *service, Engine *engine, const char *gallery, const char *id,
                          const char *key_filter, StoredProbe *probe, GError **error);

/* A sample of the gallery without one subject, as in a search; empty while the gallery has no index
 * for this model. The caller frees its scores. */
CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject);
