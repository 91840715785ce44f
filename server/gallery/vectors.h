/* Stored embeddings, for verification, the sparse classifier and use as a probe. */
#pragma once

#include "core/runtime/recogniser/recogniser.h"
#include "server/gallery/service.h"

/* As CfGallery's `read`. A candidate who has been erased has no templates. */
bool search_read_candidates(Service *service, Engine *engine, const CfCandidate *candidates,
                            size_t count, size_t limit, CfTemplates *vectors, GError **error);

/* All of one subject's templates, for a verification; `vectors` starts zeroed, and is the caller's
 * to clear whatever the outcome. */
bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, CfTemplates *vectors, GError **error);

/* A stored template, as a probe. */
typedef struct {
    int64_t subject_ref;
    int modality;
    float *values; /* the caller's room for the model's dimension */
} StoredProbe;

bool search_read_template(Service *service, Engine *engine, const char *gallery, const char *id,
                          StoredProbe *probe, GError **error);
