/* Embedding networks are described by data; docs/models.md gives the description's format. */
#pragma once

#include "core/feature/feature.h"

#define CF_SFACE_SHA256 "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
#define CF_RETAIL_0095_SHA256 "bb45559fefb5b61fd6b4ba2b0c9ba6eee520d60281189b9421e4772d191febf2"

/* Reads the description at `path`. With NULL, the weights folder decides: its embedding.conf, or
 * else the known network that it holds. */
bool cf_network_spec_read(const char *path, CfFeature *feature, GError **error);

/* Loads the weights, and refuses any but the pinned ones. */
CfNetwork *cf_network_spec_open(const CfNetworkSpec *spec, const char *provider, GError **error);
