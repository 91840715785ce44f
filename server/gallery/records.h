/* Templates on their way in: enrolment and import. */
#pragma once

#include "server/gallery/subjects.h"

enum { FINGERPRINT_SIZE = 16 };

/* One template with its subject. Only subject, modality and embedding are required. What export
 * gives, import takes back unchanged. */
typedef struct {
    const char *id; /* unique in its gallery; NULL has one made */
    const char *subject;
    int modality;           /* an index in the engine's model */
    const float *embedding; /* the model's dimension; finite and not all zero; kept bit for bit */
    const char *metadata;   /* a patch to the subject's metadata; a new subject gets it whole */
    const char *template_metadata;
    GBytes *crop; /* from crop_make(); dropped where the gallery keeps none */
    /* FINGERPRINT_SIZE bytes of a hash of the pictures and parameters that were sent. It tells a
     * retry from a conflict even when the model has changed between; without it the embeddings
     * are compared. */
    const uint8_t *fingerprint;
    int64_t created, subject_created; /* 0 means now */
} Record;

typedef struct {
    Engine *engine;
    const char *gallery;
    bool create_gallery; /* if it is unknown */
} Destination;

typedef struct {
    char *id; /* the caller frees it */
    int64_t subject_ref;
    bool repeated; /* the same record was there under this id, and nothing was written */
} Enrolled;

/* Another record under the same id is CF_ERROR_CONFLICT. */
bool record_enrol(Service *service, const Destination *to, const Record *record, Enrolled *enrolled,
                  Audit *audit, GError **error);

typedef struct {
    size_t added, repeated;
    size_t failed; /* on failure, the index of the record at fault, or `count` if none is */
} Imported;

/* Enrols all of the records or none. A few thousand at a time is quickest. */
bool record_import(Service *service, const Destination *to, const Record *records, size_t count,
                   Imported *imported, Audit *audit, GError **error);
