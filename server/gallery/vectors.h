/* Stored embeddings, for verification, the sparse classifier and use as a probe. */
#pragma once

#include "server/gallery/service.h"

/* Templates of unit length, one a row, as cf_sparse_residuals() takes them. */
typedef struct {
    CfMatrix values;
    int *owners; /* for each row, an index among the candidates */
    int *modalities;
} Vectors;

void vectors_clear(Vectors *vectors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vectors, vectors_clear)

/* Inside a snapshot: the templates of these subjects in turn, up to `limit`. */
void vectors_read(Db *db, int64_t generation, const CfModel *model, const int64_t *subjects,
                  size_t count, size_t limit, Vectors *vectors);

/* All of one subject's templates, for a verification; `vectors` starts zeroed, and is the caller's
 * to clear whatever the outcome. */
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
