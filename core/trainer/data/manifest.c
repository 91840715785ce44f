#include "core/trainer/data/manifest.h"

#include "core/runtime/enrol/layout.h"

CfManifest *cf_manifest_new(const char *source) {
    CfManifest *manifest = g_new(CfManifest, 1);
    *manifest = (CfManifest){g_strdup(source), g_array_new(false, false, sizeof(CfManifestEntry)),
                             g_string_chunk_new(1 << 14)};
    return manifest;
}

void cf_manifest_free(CfManifest *manifest) {
    if (!manifest)
        return;
    g_free(manifest->source);
    g_free(manifest->ambiguity);
    g_array_unref(manifest->entries);
    g_string_chunk_free(manifest->strings);
    g_free(manifest);
}

bool cf_manifest_prefix_error(const CfManifest *manifest, size_t line, GError **error) {
    if (line)
        g_prefix_error(error, "%s, line %zu: ", manifest->source, line);
    else
        g_prefix_error(error, "%s: ", manifest->source);
    return false;
}

static const char *kept(CfManifest *manifest, const char *text) {
    return text && *text ? g_string_chunk_insert(manifest->strings, text) : NULL;
}

bool cf_manifest_add(CfManifest *manifest, CfManifestEntry entry, GError **error) {
    g_auto(CfLabel) label = {0};
    if (!cf_label_init(&label, entry.subject, entry.modality, entry.path, error))
        return false;
    entry.path = kept(manifest, entry.path);
    entry.subject = kept(manifest, label.subject);
    entry.modality = g_string_chunk_insert_const(manifest->strings, label.modality);
    entry.capture = kept(manifest, entry.capture);
    entry.metadata = kept(manifest, entry.metadata);
    g_array_append_val(manifest->entries, entry);
    return true;
}
