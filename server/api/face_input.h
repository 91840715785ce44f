/* One face input of a request: a picture, its bands, several frames, an embedding or a stored
 * template. embed.h turns it into vectors. */
#pragma once

#include "server/api/call.h"

/* The parameters that describe one input. */
typedef struct {
    Parameter picture, eyes, embedding, modality, template;
} InputParameters;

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
} EmbeddedFace;

/* Set the first group of members, which are borrowed. input_embed() gives the rest, which
 * input_clear() frees. */
typedef struct {
    const Call *call;
    const InputParameters *parameters;
    Purpose purpose;
    bool all_faces, wants_crop;
    bool is_decided;   /* a match will rest on it, so its liveness may matter */
    GBytes *frame;     /* if not NULL, it takes the place of the parameter's picture */
    const float *eyes; /* and these four of its eye points */

    int modality;
    bool detects_modality; /* see modality.h */
    size_t count;
    EmbeddedFace *faces; /* largest first */
    bool faces_left_out;
    GBytes *crop;
    CfMatrix frames; /* of a passage: the unit embeddings of the frames that count */
} FaceInput;
