/* Labelled pictures, as a CSV file or a folder lists them; docs/training.md has the forms. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/image/image.h"

enum { CF_MAX_MANIFEST_BYTES = 1 << 30, CF_MAX_COLUMNS = 1000 };

typedef struct {
    const char *path; /* ready to open */
    const char *subject;
    const char *modality; /* in lower case */
    const char *capture;  /* or NULL; in a folder, the file's name less its extension */
    const char *metadata; /* the other columns as a JSON object, or NULL */
    bool has_eyes;
    CfPoint eyes[2];
    size_t line; /* 0 in a folder */
} CfManifestEntry;

typedef struct {
    char *source;
    GArray *entries; /* of CfManifestEntry; never empty */
    GStringChunk *strings;
    char *doubt; /* about the first metadata cell that may be either of two numbers, or NULL */
} CfManifest;

/* Reads a manifest or a folder, and checks that each file exists. `modality` is for pictures
 * whose listing names none; if it is NULL, those are CF_ERROR_UNKNOWN_MODALITY. */
CfManifest *cf_manifest_open(const char *source, const char *modality, GError **error);

/* Touches no file: `source` only anchors the paths, and names the manifest in errors. */
CfManifest *cf_manifest_parse(GBytes *bytes, const char *source, const char *modality,
                              GError **error);

void cf_manifest_free(CfManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfManifest, cf_manifest_free)

static inline const CfManifestEntry *cf_manifest_entry(const CfManifest *manifest, size_t index) {
    return &g_array_index(manifest->entries, CfManifestEntry, index);
}

/* Puts "FILE, line N: " or "FOLDER: " before an error's message, and returns false. */
bool cf_manifest_blame(const CfManifest *manifest, size_t line, GError **error);
