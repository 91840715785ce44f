/* Exact search of a gallery, and one subject's vectors. */
#pragma once

#include "core/runtime/model/decision.h"
#include "server/gallery/subjects.h"

typedef struct {
    Engine *engine;
    const char *gallery;
    const float *probe; /* the model's dimension, of any length but zero */
    size_t top_k;
    /* NULL, or an object of conditions on subjects' metadata, all of which must hold:
     *   {"site": "north", "age": {"gte": 18, "lt": 65}, "badge.colour": {"in": ["red", "blue"]}}
     * The operators are eq, in, gt, gte, lt and lte. Dots reach into objects, and an array matches
     * if any element does. Anything else is CF_ERROR_INVALID. */
    const cJSON *filter;
    uint32_t skipped_modalities; /* a bit for each whose templates are no candidates */
    bool wants_cohort;
    size_t vector_limit;    /* how many of the candidates' templates to return; may be 0 */
    const char *key_filter; /* NULL, or the text of another filter, which must hold too */
} Search;

/* Whether the text is a filter. */
bool search_check_filter(const char *filter, GError **error);

/* Whether a subject's metadata passes the text of a filter; one that cannot be read passes none. */
bool search_filter_passes(const char *filter, const char *metadata);

typedef struct {
    int64_t subject_ref;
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

typedef struct {
    Candidate *candidates; /* one a subject, best first */
    size_t count;
    size_t searched;                     /* templates that passed the filter, */
    size_t templates[CF_MAX_MODALITIES]; /* and the same by modality */
    CfCohort cohort;                     /* a sample of the gallery, less the best candidate */
    Vectors vectors;                     /* of the best candidates first, until the limit */
} Found;

void found_clear(Found *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, found_clear)

/* Moves `candidate` to the head of a list that is not empty, in place of its subject's entry or
 * else of the last. `candidate` then holds the one that it displaced. */
void found_put_first(Found *found, Candidate *candidate);

/* The most text (names, ids and metadata) in the candidates of one search, or of one reply. */
enum { MAX_CANDIDATE_BYTES = 64 << 20 };

/* Gives false, with CF_ERROR_TOO_LARGE, if `bytes` of candidates are past that limit. */
bool candidates_check_size(size_t bytes, GError **error);

/* `found` starts zeroed, and is to be cleared whatever the outcome. */
bool search_gallery(Service *service, const Search *search, Found *found, GError **error);

/* All of one subject's templates, for a verification; `vectors` as `found` above. */
bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, Vectors *vectors, GError **error);

/* A sample of the gallery without one subject, as in a search; empty while the gallery has no index
 * for this model. The caller frees its scores. */
CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject);
