/* A model as a JSON header and a run of arrays. The caller owns whatever these return. */
#pragma once

#include "core/runtime/model/model.h"

/* What decides an embedding, and so the model's id. Appends the arrays unless `arrays` is NULL.
 * It is NULL if one of their values is not finite. */
cJSON *cf_layout_write_identity(const CfModel *model, GByteArray *arrays);

/* The same, with the id, method, descriptions, calibration, axes and notes. */
cJSON *cf_layout_write(const CfModel *model, GByteArray *arrays);

/* The model is checked, but its id is only what the header claims. */
CfModel *cf_layout_read(cJSON *header, const uint8_t *arrays, size_t size, GError **error);

/* Checks a finished model and gives it its `id`. */
bool cf_model_seal(CfModel *model, GError **error);
