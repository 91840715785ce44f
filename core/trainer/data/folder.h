/* Lists a folder's pictures as a manifest would. The caller frees the result. */
#pragma once

#include "core/trainer/data/manifest.h"

CfManifest *cf_manifest_from_folder(const char *folder, const char *modality, GError **error);
