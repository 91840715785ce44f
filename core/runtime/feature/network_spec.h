/* Embedding networks are described by data; docs/models.md gives the description's format. */
#pragma once

#include "core/runtime/feature/feature.h"
#include "core/runtime/network/layers.h"

/* `name` is "retail-0095", "mobilefacenet", "sface" or a description's path. NULL gives the
 * weights folder's embedding.conf, or SFace where there is none. */
bool cf_network_spec_read(const char *name, CfFeature *feature, GError **error);

/* A copy of `chosen` or, for NULL, the path of that embedding.conf if there is one. */
char *cf_network_choice(const char *chosen);

/* One of those three names if these are that network's files, fed as its makers say; else NULL. */
const char *cf_network_spec_name(const CfNetworkSpec *spec);

/* Refuses any but the pinned files. The caller clears `files`, also on failure. */
bool cf_network_spec_load(const CfNetworkSpec *spec, CfNetworkFiles *files, GError **error);

/* The layers of an IR, or of a built-in network. The caller owns them. */
CfLayers *cf_network_spec_layers(const CfNetworkSpec *spec, GError **error);

/* A built-in network runs in 8 bits where that is faster. The caller owns any of these networks. */
CfNetwork *cf_network_spec_open(const CfNetworkSpec *spec, const char *provider, GError **error);

/* With other values, as float32, for the first of its layers' parameters. */
CfNetwork *cf_network_spec_open_tuned(const CfNetworkSpec *spec, GBytes *parameters,
                                      const char *provider, GError **error);

/* With another .bin in the place of an IR's own. */
CfNetwork *cf_network_spec_open_bin(const CfNetworkSpec *spec, GBytes *bin, const char *provider,
                                    GError **error);
