/* The models that need no training. They hold single numbers, and no learned vectors. */
#pragma once

#include "core/model/model.h"

/* Gradients joined with an embedding network; `network` as in cf_feature_named(). */
CfModel *cf_built_in_model(const char *network, GError **error);

/* Gradients alone, on faces that dlib finds. */
CfModel *cf_basic_model(GError **error);
