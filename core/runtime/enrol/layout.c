#include "core/runtime/enrol/layout.h"

enum { MAX_DEPTH = 3 };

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

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static unsigned depth_of(const char *path) {
    unsigned depth = 1;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* One level too many is still read, to say that its pictures lie too deep. Stopping there ends
 * loops of symbolic links. */
bool cf_folder_skips(const char *path) {
    if (depth_of(path) > MAX_DEPTH + 1)
        return true;
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++)
        if (**part == '.' || g_str_equal(*part, "__MACOSX") || g_str_equal(*part, "@eaDir"))
            return true;
    return false;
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

bool cf_folder_find_layout(GPtrArray *paths, CfFolderLayout *layout, GError **error) {
    const char *wanted = "lay them out as person/picture or modality/person/picture";
    if (paths->len == 0)
        return cf_fail(error, CF_ERROR_INVALID, "it holds no pictures; %s", wanted);
    g_ptr_array_sort(paths, by_name);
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
        *layout = (CfFolderLayout){depth, .modality = 1, .subject = 0};
    else if (depth == 3 || in_modalities)
        *layout = (CfFolderLayout){depth, .modality = 0, .subject = 1};
    else
        *layout = (CfFolderLayout){depth, .modality = -1, .subject = 0};
    return true;
}

static const char *singular(const char *folder) {
    if (g_ascii_strcasecmp(folder, "photos") == 0)
        return "photo";
    return g_ascii_strcasecmp(folder, "sketches") == 0 ? "sketch" : folder;
}

bool cf_folder_label(CfFolderLayout layout, const char *path, const char *modality, CfLabel *label,
                     GError **error) {
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    *strrchr(parts[layout.depth - 1], '.') = '\0';
    return cf_label_init(label, g_strstrip(parts[layout.subject]),
                         layout.modality < 0 ? modality : singular(parts[layout.modality]), path,
                         error);
}
