/* From a request's picture, bands or embedding to the vector that is compared. */
#pragma once

#include "server/api/call.h"

/* The parameters that describe one sample. */
typedef struct {
    Parameter picture, eyes, embedding, modality, template;
} Source;

extern const Source SOURCE_MAIN, SOURCE_REFERENCE;

typedef enum {
    PURPOSE_PROBE,     /* shows its modality unless it is named, and takes the largest face */
    PURPOSE_REFERENCE, /* a photo by default, whose face must be beyond doubt */
    PURPOSE_ENROLMENT, /* the same, and good enough to keep */
} Purpose;

typedef struct {
    CfFace face;
    bool has_face; /* false for an embedding that was sent */
    float *values;
    /* Where liveness was judged: */
    float liveness;       /* not a number if the networks had no say */
    const char *not_live; /* why the face is not shown to be live, else NULL */
} Embedded;

/* Set the first group of members; sample_measure() gives the rest. */
typedef struct {
    const Call *call;
    const Source *source;
    Purpose purpose;
    bool all_faces, wants_crop;
    bool is_decided;   /* a match will rest on it, so its liveness may matter */
    GBytes *frame;     /* if not NULL, it takes the place of the source's picture */
    const float *eyes; /* and these four of the source's eye points */

    int modality;
    bool is_told; /* see modality.h */
    size_t count;
    Embedded *faces; /* largest first */
    bool faces_left_out;
    GBytes *crop;
    CfMatrix frames; /* of a passage: the unit embeddings of the frames that count */
} Sample;

enum { MAX_FACES = 64 };

bool sample_measure(Sample *sample, GError **error);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* Whether the request has any picture, band, embedding or template for `source`. */
bool source_is_given(const Call *call, const Source *source);

/* The faces in the request's `image`, as CfFace; the picture's size; and whether it has more. */
GArray *sample_detect(const Call *call, int *width, int *height, bool *left_out, GError **error);

/* The values in `bytes`, if they can be an embedding of `model`. `id` may be NULL. */
const float *embedding_check(const CfModel *model, const char *id, GBytes *bytes, GError **error);

/* `name` as for json_open(). */
void put_face(GString *json, const char *name, const CfFace *face);

/* The face of an embedding that was sent is null. */
void put_embedded_face(GString *json, const char *name, const Embedded *embedded);
