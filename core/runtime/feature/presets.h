/* The features that `--features` names. */
#pragma once

#include "core/runtime/feature/feature.h"

/* The usual settings of the feature called `name`. `network` describes the embedding network
 * for "network", as for cf_network_spec_read(). */
bool cf_feature_named(const char *name, const char *network, CfFeature *feature, GError **error);
