#include "core/runtime/network/weights.h"

#include "core/runtime/base/file.h"

#include <sodium.h>

#define LARGEST_FILE ((size_t)2 << 30)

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

static GBytes *read_and_hash(const char *name, char sha256[CF_SHA256_SIZE], GError **error) {
    g_autofree char *path = cf_weights_find(name, error);
    GBytes *bytes = path ? cf_file_read(path, LARGEST_FILE, error) : NULL;
    if (!bytes)
        return NULL;
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    sodium_bin2hex(sha256, CF_SHA256_SIZE, hash, sizeof hash);
    return bytes;
}

GBytes *cf_weights_read(const char *name, const char *sha256, GError **error) {
    char found[CF_SHA256_SIZE];
    g_autoptr(GBytes) bytes = read_and_hash(name, found, error);
    if (bytes && strcmp(found, sha256) != 0)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "the weights file %s is damaged or another version: its SHA-256 is %s, "
                            "and the model needs %s",
                            name, found, sha256);
    return g_steal_pointer(&bytes);
}

bool cf_weights_hash(const char *name, char sha256[CF_SHA256_SIZE], GError **error) {
    g_autoptr(GBytes) bytes = read_and_hash(name, sha256, error);
    return bytes != NULL;
}
