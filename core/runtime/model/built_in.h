/* The models that need no training.
 *
 * The built-in model's embedding is its blocks end to end: the gradients, and then the networks.
 * Each block loses the mean of the picture's modality and most of its style (projection.h), and is
 * scaled to that modality's weight for it. A block's share in the score of two modalities is the
 * product of their weights, so one stored photo serves every kind of probe.
 *
 * What is known of each built-in block is copied into the model here, and nothing looks it up
 * later. The caller owns a model that it gets. */
#pragma once

#include "core/runtime/model/model.h"

enum { CF_GRADIENT_BLOCK = 0 };

enum { CF_STATISTICS_UNIT = 2048 }; /* statistics.inc holds its values times this, rounded */

/* `networks` is a list with commas of what cf_network_spec_read() takes, in which "built-in" stands
 * for the three. NULL gives the weights folder's embedding.conf or, where there is none, those. */
bool cf_built_in_recipe(const char *networks, CfRecipe *recipe, GError **error);

/* The built-in model on such a recipe, with `photo`, `sketch` and `nir` in that order. A network of
 * the user's own has no means yet. */
CfModel *cf_untrained_model(const CfRecipe *recipe, GError **error);

CfModel *cf_built_in_model(const char *networks, GError **error);

/* The name under which statistics.inc holds a block, or NULL for a network of the user's own. */
const char *cf_built_in_block_name(const CfFeature *block);

/* Gives a model the drift axes of its built-in networks, where it only centres their photos. */
void cf_add_built_in_axes(CfModel *model);

/* One network alone, as photo-only services match: a baseline for evaluations. */
CfModel *cf_network_model(const char *network, GError **error);

/* Gradients alone, on faces that dlib finds. */
CfModel *cf_basic_model(GError **error);
