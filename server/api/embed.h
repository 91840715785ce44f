/* From a request's picture, bands, frames, embedding or template to the recogniser's probes. */
#pragma once

#include "core/runtime/recogniser/probe.h"
#include "server/api/call.h"

/* The parameters that describe one input. */
typedef struct {
    Parameter picture, eyes, embedding, modality, template;
} InputParameters;

extern const InputParameters MAIN_PARAMETERS, REFERENCE_PARAMETERS;

/* Set the first group of members, which are borrowed. input_embed() gives the rest, which
 * input_clear() frees. */
typedef struct {
    const Call *call;
    const InputParameters *parameters;
    CfPurpose purpose;
    bool all_faces, wants_crop;

    size_t count;
    CfProbe *faces; /* largest first; one for all the frames of a passage */
    bool faces_left_out;
    GBytes *crop;
} FaceInput;

/* `input` is the caller's to clear whatever the outcome. */
bool input_embed(FaceInput *input, GError **error);
void input_clear(FaceInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FaceInput, input_clear)

static inline bool input_needs_liveness(const FaceInput *input) {
    return input->purpose == CF_PURPOSE_DECISION &&
           (input->call->key->live || call_flag(input->call, P_LIVENESS));
}

/* How its pictures are to be read, and above all for which modality. */
bool input_reading(const FaceInput *input, CfReading *reading, GError **error);

/* Whether the request has any picture, band, embedding or template for `parameters`. */
bool input_is_given(const Call *call, const InputParameters *parameters);

/* The faces in the request's `image`, as CfFace; the picture's size; and whether it has more. The
 * caller unrefs the array. */
GArray *input_detect(const Call *call, int *width, int *height, bool *left_out, GError **error);

/* The values in `bytes`, if they can be an embedding of `model`. `id` may be NULL. They
 * last as long as `bytes`. */
const float *embedding_check(const CfModel *model, const char *id, GBytes *bytes, GError **error);
