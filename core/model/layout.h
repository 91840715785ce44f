/* A model as a JSON header and a run of float32 arrays. */
#pragma once

#include "core/model/model.h"

/* What decides an embedding, and so the model's id. Appends the arrays unless `arrays` is NULL. */
cJSON *cf_layout_write_identity(const CfModel *model, GByteArray *arrays);

/* The same, with the id, method, calibration and notes. */
cJSON *cf_layout_write(const CfModel *model, GByteArray *arrays);

CfModel *cf_layout_read(cJSON *header, const uint8_t *arrays, size_t size, GError **error);

bool cf_layout_all_finite(const uint8_t *arrays, size_t size);
