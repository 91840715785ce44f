/* Embedding networks are described by data; docs/models.md gives the description's format. */
#pragma once

#include "core/runtime/feature/feature.h"
#include "core/runtime/network/layers.h"

#define CF_SFACE_SHA256 "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee"
#define CF_RETAIL_0095_SHA256 "ce53d2c9c08c0bd1c1660fb8a5b6d0e3e4ec19eb92f1036d2d83a85e83082dce"

/* `name` is "sface", "retail-0095" or a description's path. NULL gives the weights folder's
 * embedding.conf, or SFace where there is none. */
bool cf_network_spec_read(const char *name, CfFeature *feature, GError **error);

/* Whether `name` is not NULL, or the weights folder has an embedding.conf. */
bool cf_network_is_chosen(const char *name);

/* Refuses any but the pinned files. The caller clears `files`, also on failure. */
bool cf_network_spec_load(const CfNetworkSpec *spec, CfNetworkFiles *files, GError **error);

/* The layers of an IR, or of the built-in SFace. The caller owns them. */
CfLayers *cf_network_spec_layers(const CfNetworkSpec *spec, GError **error);

/* `tuned` takes the place of an IR's .bin, unless it is NULL. The two built-in networks, untuned,
 * run in 8 bits where that is faster. The caller owns the network. */
CfNetwork *cf_network_spec_open(const CfNetworkSpec *spec, GBytes *tuned, const char *provider,
                                GError **error);
