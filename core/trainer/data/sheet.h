/* A manifest from CSV, as spreadsheets save it. */
#pragma once

#include "core/trainer/data/manifest.h"

/* Touches no file: `source` only anchors the paths, and names the manifest in errors. The caller
 * frees it. */
CfManifest *cf_manifest_parse(GBytes *bytes, const char *source, const char *modality,
                              GError **error);
