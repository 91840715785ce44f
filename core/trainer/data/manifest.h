/* Labelled pictures, as a CSV file or a folder lists them; docs/training.md has the forms. */
#pragma once

#include "core/runtime/base/error.h"
#include "core/runtime/image/image.h"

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
    char *ambiguity; /* about the first metadata cell that may be either of two numbers, or NULL */
} CfManifest;

CfManifest *cf_manifest_new(const char *source);
void cf_manifest_free(CfManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfManifest, cf_manifest_free)

/* Checks the entry's names and copies its strings. */
bool cf_manifest_add(CfManifest *manifest, CfManifestEntry entry, GError **error);

static inline const CfManifestEntry *cf_manifest_entry(const CfManifest *manifest, size_t index) {
    return &g_array_index(manifest->entries, CfManifestEntry, index);
}

/* Puts "FILE, line N: " or "FOLDER: " before an error's message, and returns false. */
bool cf_manifest_prefix_error(const CfManifest *manifest, size_t line, GError **error);
