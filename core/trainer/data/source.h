/* A set of pictures as a command names it: a CSV file or a folder. */
#pragma once

#include "core/trainer/data/manifest.h"

enum { CF_MAX_MANIFEST_BYTES = 1 << 30 };

/* Reads a manifest or a folder, and checks that each file exists. `modality` is for pictures
 * whose listing names none; if it is NULL, those are CF_ERROR_UNKNOWN_MODALITY. The caller frees
 * it. */
CfManifest *cf_manifest_open(const char *source, const char *modality, GError **error);
