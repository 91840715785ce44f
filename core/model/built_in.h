/* The models that need no training. They hold single numbers, and no learned vectors. */
#pragma once

#include "core/model/model.h"

enum { CF_GRADIENT_BLOCK, CF_NETWORK_BLOCK, CF_BUILT_IN_BLOCKS };

/* Gradients and an embedding network, in at most 1,024 values; `network` as in
 * cf_feature_named(). */
bool cf_built_in_recipe(const char *network, CfRecipe *recipe, GError **error);

/* The length of the network's block in an embedding of this modality, the gradients' being 1. For
 * a pair of modalities, the product of their weights is the network's share of the score over the
 * gradients' share. */
float cf_built_in_network_weight(const char *modality);

/* Empty unless this recipe and pair of modalities were measured. */
CfCalibration cf_built_in_calibration(const CfRecipe *recipe, const char *first,
                                      const char *second);

CfModel *cf_built_in_model(const char *network, GError **error);

/* The network alone, as photo-only services match: a baseline for evaluations. */
CfModel *cf_network_model(const char *network, GError **error);

/* Gradients alone, on faces that dlib finds. */
CfModel *cf_basic_model(GError **error);
