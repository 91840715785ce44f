/* The model file; docs/models.md gives its layout. The caller owns whatever these return. */
#pragma once

#include "core/runtime/model/model.h"

GBytes *cf_model_encode(const CfModel *model);
CfModel *cf_model_decode(GBytes *bytes, GError **error);

bool cf_model_save(const CfModel *model, const char *path, GError **error);

/* Whether it is "built-in", "network" or "basic", which need no file and are their own methods. */
bool cf_model_is_named(const char *name);

/* `name` is one of those, NULL for the first, or a file's path. `network` chooses the networks, as
 * in built_in.h. Errors name the file. */
CfModel *cf_model_open(const char *name, const char *network, GError **error);

/* Everything but the arrays, as the file's header holds it. */
cJSON *cf_model_describe(const CfModel *model);
