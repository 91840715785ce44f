#include "core/trainer/data/source.h"

#include "core/runtime/base/file.h"
#include "core/runtime/enrol/layout.h"
#include "core/trainer/data/folder.h"
#include "core/trainer/data/sheet.h"

#include <errno.h>
#include <sys/stat.h>

/* Why `path` is no file to read, or NULL. */
static const char *file_problem(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strerror(errno);
    return S_ISREG(status.st_mode) ? NULL : "Not a regular file";
}

static bool check_files(const CfManifest *manifest, GError **error) {
    const CfManifestEntry *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < manifest->entries->len; i++)
        if (file_problem(cf_manifest_entry(manifest, i)->path) && missing++ == 0)
            first = cf_manifest_entry(manifest, i);
    if (!first)
        return true;
    cf_set_error(error, CF_ERROR_NOT_FOUND,
                 "cannot read %s: %s (%zu of %u files are missing; paths are relative to the "
                 "manifest)",
                 first->path, file_problem(first->path), missing, manifest->entries->len);
    return cf_manifest_prefix_error(manifest, first->line, error);
}

/* Many lists give the person's left eye first, which would turn every face upside down. */
static bool check_eye_order(const CfManifest *manifest, GError **error) {
    size_t marked = 0, reversed = 0;
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const CfManifestEntry *entry = cf_manifest_entry(manifest, i);
        const CfPoint *eyes = entry->eyes;
        marked += entry->has_eyes;
        reversed += entry->has_eyes && eyes[0].x - eyes[1].x > ABS(eyes[0].y - eyes[1].y);
    }
    if (2 * reversed <= marked)
        return true;
    cf_set_error(error, CF_ERROR_INVALID,
                 "eye 1 lies right of eye 2 in %zu of %zu rows; eye 1 is the one on the picture's "
                 "left, so swap the columns",
                 reversed, marked);
    return cf_manifest_prefix_error(manifest, 0, error);
}

CfManifest *cf_manifest_open(const char *source, const char *modality, GError **error) {
    if (g_file_test(source, G_FILE_TEST_IS_DIR))
        return cf_manifest_from_folder(source, modality, error);
    if (cf_is_picture_name(source))
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "%s is one picture; give a folder of pictures, or a manifest", source);
    g_autoptr(GBytes) bytes = cf_file_read(source, CF_MAX_MANIFEST_BYTES, error);
    g_autoptr(CfManifest) manifest =
        bytes ? cf_manifest_parse(bytes, source, modality, error) : NULL;
    return manifest && check_files(manifest, error) && check_eye_order(manifest, error)
               ? g_steal_pointer(&manifest)
               : NULL;
}
