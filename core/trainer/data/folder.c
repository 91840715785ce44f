/* A folder's layout follows from how deep its pictures lie, and from which level, if any, bears
 * the names of modalities. */
#include "core/trainer/data/listing.h"

enum { MAX_DEPTH = 3 };

/* The place of each label among a path's parts, where the file's name is the last. */
typedef struct {
    unsigned depth;
    int modality; /* or -1 */
    int subject;
} Layout;

static bool is_among(const char *word, const char *const *words) {
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return g_strv_contains(words, lower);
}

bool cf_is_picture_name(const char *name) {
    static const char *const endings[] = {"jpg",  "jpeg", "jpe",  "jfif", "png", "webp", "tif",
                                          "tiff", "bmp",  "gif",  "pgm",  "ppm", "pbm",  "pnm",
                                          "heic", "heif", "avif", "jp2",  "j2k", "j2c",  "jpx",
                                          "hif",  "pam",  "pdf",  "jxl",  NULL};
    const char *dot = strrchr(name, '.');
    return dot && is_among(dot + 1, endings);
}

static bool is_clutter(const char *name) {
    return name[0] == '.' || g_str_equal(name, "__MACOSX") || g_str_equal(name, "@eaDir");
}

static bool gather(const char *root, const char *inner, int depth, GPtrArray *found,
                   GError **error) {
    g_autofree char *folder = g_build_filename(root, inner, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return cf_fail(error, CF_ERROR_IO, "%s", cause->message);
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        if (is_clutter(name))
            continue;
        g_autofree char *child = g_build_filename(inner, name, NULL);
        g_autofree char *path = g_build_filename(root, child, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (cf_is_picture_name(name))
                g_ptr_array_add(found, g_steal_pointer(&child));
        } else if (depth <= MAX_DEPTH && !gather(root, child, depth + 1, found, error)) {
            return false;
        }
    }
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static unsigned depth_of(const char *path) {
    unsigned depth = 1;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* "Nir" is a given name too. */
static const char *const SURE_MODALITIES[] = {"photo",    "photos",  "sketch",  "sketches",
                                              "infrared", "visible", "thermal", NULL};
static const char *const LIKELY_MODALITIES[] = {"nir", "ir", "vis", "rgb", "depth", NULL};

/* A level with both a modality and another name could hold either modalities or people. */
static bool names_modalities(const GPtrArray *paths, int level, bool *all, GError **error) {
    g_autofree char *sure = NULL, *other = NULL;
    for (unsigned i = 0; i < paths->len; i++) {
        g_auto(GStrv) parts = g_strsplit(paths->pdata[i], "/", -1);
        if (!sure && is_among(parts[level], SURE_MODALITIES))
            sure = g_strdup(parts[level]);
        if (!other && !is_among(parts[level], SURE_MODALITIES) &&
            !is_among(parts[level], LIKELY_MODALITIES))
            other = g_strdup(parts[level]);
    }
    *all = !other;
    return !sure || !other ||
           cf_fail(error, CF_ERROR_INVALID,
                   "the folder %s looks like a modality, and %s beside it like a person; lay them "
                   "out as modality/person/picture, or write a manifest",
                   sure, other);
}

static bool find_layout(const GPtrArray *paths, Layout *layout, GError **error) {
    const char *wanted = "lay them out as person/picture or modality/person/picture";
    if (paths->len == 0)
        return cf_fail(error, CF_ERROR_INVALID, "it holds no pictures; %s", wanted);
    const char *first = paths->pdata[0];
    unsigned depth = depth_of(first);
    for (unsigned i = 0; i < paths->len; i++)
        if (depth_of(paths->pdata[i]) != depth)
            return cf_fail(error, CF_ERROR_INVALID, "%s and %s lie at different depths; %s", first,
                           (const char *)paths->pdata[i], wanted);
    if (depth > MAX_DEPTH)
        return cf_fail(error, CF_ERROR_INVALID, "%s lies too deep; %s", first, wanted);
    bool in_modalities = false; /* the pictures' own folders */
    if (depth > 1 && !names_modalities(paths, (int)depth - 2, &in_modalities, error))
        return false;
    if (depth == 3 && in_modalities)
        *layout = (Layout){depth, .modality = 1, .subject = 0};
    else if (depth == 3 || in_modalities)
        *layout = (Layout){depth, .modality = 0, .subject = 1};
    else
        *layout = (Layout){depth, .modality = -1, .subject = 0};
    return true;
}

static const char *singular(const char *folder) {
    if (g_ascii_strcasecmp(folder, "photos") == 0)
        return "photo";
    return g_ascii_strcasecmp(folder, "sketches") == 0 ? "sketch" : folder;
}

static bool add_picture(CfManifest *manifest, const char *inner, Layout layout,
                        const char *modality, GError **error) {
    g_auto(GStrv) parts = g_strsplit(inner, "/", -1);
    char *stem = parts[layout.depth - 1];
    *strrchr(stem, '.') = '\0';
    g_autofree char *path = g_build_filename(manifest->source, inner, NULL);
    CfManifestEntry entry = {.path = path,
                             .subject = g_strstrip(parts[layout.subject]),
                             .modality =
                                 layout.modality < 0 ? modality : singular(parts[layout.modality]),
                             .capture = stem};
    return cf_manifest_add(manifest, entry, error);
}

static bool read_folder(CfManifest *manifest, const char *modality, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!gather(manifest->source, "", 1, paths, error))
        return false;
    g_ptr_array_sort(paths, by_name);
    Layout layout;
    if (!find_layout(paths, &layout, error))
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
    cf_manifest_blame(manifest, 0, error);
    return NULL;
}
