/* The models that need no training.
 *
 * The built-in model's embedding is its blocks end to end: the gradients, and then the networks.
 * Each block loses the stored mean of the picture's modality, and is scaled to that modality's
 * weight for it. A block's share in the score of two modalities is the product of their weights, so
 * one stored photo serves every kind of probe. The caller owns a model that it gets. */
#pragma once

#include "core/runtime/model/model.h"

enum { CF_GRADIENT_BLOCK = 0 };

enum { CF_MEAN_UNIT = 4096 }; /* means.inc holds the stored means times this, rounded */

/* At most 1,024 values. The networks are Intel's and SFace, unless cf_network_is_chosen(network):
 * then that one takes their place. */
bool cf_built_in_recipe(const char *network, CfRecipe *recipe, GError **error);

/* The built-in model on such a recipe, with `photo`, `sketch` and `nir` in that order. */
CfModel *cf_untrained_model(const CfRecipe *recipe, GError **error);

CfModel *cf_built_in_model(const char *network, GError **error);

/* One network alone, as photo-only services match: a baseline for evaluations. */
CfModel *cf_network_model(const char *network, GError **error);

/* Gradients alone, on faces that dlib finds. */
CfModel *cf_basic_model(GError **error);
