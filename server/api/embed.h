/* From a request's picture, bands, embedding or template to the vector that is compared. */
#pragma once

#include "server/api/face_input.h"

extern const InputParameters MAIN_PARAMETERS, REFERENCE_PARAMETERS;

enum { MAX_FACES = 64 };

/* `input` is the caller's to clear whatever the outcome. */
bool input_embed(FaceInput *input, GError **error);
void input_clear(FaceInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FaceInput, input_clear)

/* Whether the request has any picture, band, embedding or template for `parameters`. */
bool input_is_given(const Call *call, const InputParameters *parameters);

/* The faces in the request's `image`, as CfFace; the picture's size; and whether it has more. The
 * caller unrefs the array. */
GArray *input_detect(const Call *call, int *width, int *height, bool *left_out, GError **error);

/* The values in `bytes`, if they can be an embedding of `model`. `id` may be NULL. They
 * last as long as `bytes`. */
const float *embedding_check(const CfModel *model, const char *id, GBytes *bytes, GError **error);
