#include "core/network/network.h"

static GStrv weights_folders(void) {
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    const char *chosen = g_getenv("CROSSFACE_WEIGHTS");
    g_autofree char *own = g_build_filename(g_get_user_data_dir(), "crossface", "weights", NULL);
    if (chosen && *chosen)
        g_strv_builder_add(folders, chosen);
    else
        g_strv_builder_add_many(folders, own, "/var/lib/crossface/weights", PKGDATADIR "/weights",
                                NULL);
    return g_strv_builder_end(folders);
}

char *cf_weights_find(const char *name, GError **error) {
    if (strchr(name, G_DIR_SEPARATOR))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "weights are named without a folder, unlike %s: name the folder in "
                            "CROSSFACE_WEIGHTS",
                            name);
    g_auto(GStrv) folders = weights_folders();
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    g_autofree char *searched = g_strjoinv(", ", folders);
    return cf_fail_null(
        error, CF_ERROR_BAD_MODEL,
        "the weights file %s is not in %s: run crossface-get-weights to download the "
        "standard weights, or set CROSSFACE_WEIGHTS to a folder that holds it",
        name, searched);
}
