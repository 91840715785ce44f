/* What the readers of manifests and of folders share. */
#pragma once

#include "core/trainer/data/manifest.h"

CfManifest *cf_manifest_new(const char *source);

/* Checks the entry's names and copies its strings. */
bool cf_manifest_add(CfManifest *manifest, CfManifestEntry entry, GError **error);

CfManifest *cf_manifest_from_folder(const char *folder, const char *modality, GError **error);
