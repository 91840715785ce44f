#include "core/trainer/data/folder.h"

#include "core/runtime/enrol/layout.h"

static bool gather(const char *root, const char *inner, GPtrArray *found, GError **error) {
    g_autofree char *folder = g_build_filename(root, inner, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return cf_fail(error, CF_ERROR_IO, "%s", cause->message);
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        g_autofree char *child = g_build_filename(inner, name, NULL);
        if (cf_folder_skips(child))
            continue;
        g_autofree char *path = g_build_filename(root, child, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (cf_is_picture_name(name))
                g_ptr_array_add(found, g_steal_pointer(&child));
        } else if (!gather(root, child, found, error)) {
            return false;
        }
    }
    return true;
}

static bool add_picture(CfManifest *manifest, const char *inner, CfFolderLayout layout,
                        const char *modality, GError **error) {
    g_auto(CfLabel) label = {0};
    if (!cf_folder_label(layout, inner, modality, &label, error))
        return false;
    g_autofree char *path = g_build_filename(manifest->source, inner, NULL);
    g_autofree char *stem = g_path_get_basename(inner);
    *strrchr(stem, '.') = '\0';
    CfManifestEntry entry = {
        .path = path, .subject = label.subject, .modality = label.modality, .capture = stem};
    return cf_manifest_add(manifest, entry, error);
}

static bool read_folder(CfManifest *manifest, const char *modality, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!gather(manifest->source, "", paths, error))
        return false;
    CfFolderLayout layout;
    if (!cf_folder_find_layout(paths, &layout, error))
        return false;
    for (unsigned i = 0; i < paths->len; i++)
        if (!add_picture(manifest, paths->pdata[i], layout, modality, error))
            return false;
    return true;
}

CfManifest *cf_manifest_from_folder(const char *folder, const char *modality, GError **error) {
    g_autoptr(CfManifest) manifest = cf_manifest_new(folder);
    if (read_folder(manifest, modality, error))
        return g_steal_pointer(&manifest);
    cf_manifest_prefix_error(manifest, 0, error);
    return NULL;
}
