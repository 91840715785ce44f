#include "server/first_key.h"

#include "core/runtime/base/file.h"
#include "server/api/access.h"
#include "server/log.h"

#include <string.h>

#define KEY_VARIABLE "CROSSFACE_ADMIN_KEY"

/* Secrets are stored under a quick hash, so they must be too long to guess. */
enum { MIN_SECRET_LENGTH = 16 };

static bool check_secret(const char *secret, GError **error) {
    bool printable = true;
    for (const char *at = secret; *at; at++)
        printable &= g_ascii_isgraph(*at);
    return (printable && strlen(secret) >= MIN_SECRET_LENGTH) ||
           cf_fail(error, CF_ERROR_INVALID,
                   KEY_VARIABLE " must be at least %d ASCII characters, with no spaces",
                   MIN_SECRET_LENGTH);
}

static bool is_in_force(Service *service, const char *secret) {
    g_autoptr(Key) key = key_find(service, secret, NULL);
    return key;
}

static bool has_administrator(Service *service) {
    g_autoptr(GPtrArray) keys = key_list(service);
    for (size_t i = 0; i < keys->len; i++)
        if (key_is_administrator(keys->pdata[i]))
            return true;
    return false;
}

static Key *add_administrator(Service *service, const char *secret, GError **error) {
    g_autoptr(GPtrArray) keys = key_list(service);
    g_autofree char *name =
        keys->len ? g_strdup_printf("admin-%u", keys->len + 1) : g_strdup("admin");
    Key settings = {.name = name, .scope = (char *)SCOPE_NAMES[SCOPE_ADMIN]};
    return key_add(service, &settings, secret, &(Audit){.action = "add_key"}, error);
}

static bool write_key_file(Service *service, const Key *key, const char *secret, const char *path,
                           GError **error) {
    g_autofree char *line = g_strconcat(secret, "\n", NULL);
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    if (cf_file_write(path, line, strlen(line), error)) {
        log_write(LEVEL_WARNING, "made the key \"%s\"; it is in %s", key->name, whole_path);
        return true;
    }
    key_revoke(service, key->name, NULL, NULL); /* nobody could ever use it */
    return blame(error, "key_file");
}

bool first_key_ensure(Service *service, const char *key_file, bool renew, GError **error) {
    const char *given = g_getenv(KEY_VARIABLE);
    given = given && *given ? given : NULL;
    if (!renew && has_administrator(service)) {
        if (given && !is_in_force(service, given))
            log_write(LEVEL_WARNING, KEY_VARIABLE " is ignored: it sets only the first key, and "
                                                  "this database has one; see --new-admin-key");
        return true;
    }
    if (given && !check_secret(given, error))
        return false;
    g_autofree char *secret = given ? g_strdup(given) : access_new_secret();
    g_autoptr(GError) cause = NULL;
    g_autoptr(Key) key = add_administrator(service, secret, &cause);
    if (key)
        return given || write_key_file(service, key, secret, key_file, error);
    if (!renew && cause->code == CF_ERROR_CONFLICT)
        return true; /* another daemon on this database was first */
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
