#include "server/api/call.h"
#include "server/api/handlers.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_FILE_NAME = 100 };

/* A plain name, so that the file cannot leave the backup folder. */
static char *choose_name(const Call *call, GError **error) {
    const char *name = call_text(call, P_NAME);
    if (!name) {
        g_autoptr(GDateTime) now = g_date_time_new_now_utc();
        return g_date_time_format(now, "crossface-%Y%m%dT%H%M%S.%fZ.db");
    }
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");
    if (name[length] || length > MAX_FILE_NAME || name[0] == '.')
        return cf_fail_null(
            error, CF_ERROR_INVALID,
            "name: must be up to %d letters, digits, dots, - and _, with no dot first",
            MAX_FILE_NAME);
    return g_strdup(name);
}

bool handle_backup(Call *call, GError **error) {
    g_autofree char *name = choose_name(call, error);
    if (!name)
        return false;
    g_autofree char *folder = g_canonicalize_filename(call->api->settings->backup_folder, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return cf_fail(error, errno == ENOSPC ? CF_ERROR_DISK_FULL : CF_ERROR_IO,
                       "cannot make the backup_folder %s: %s", folder, g_strerror(errno));
    if (!service_backup(call->service, path, error))
        return false;
    struct stat status;
    g_autofree char *shown = g_filename_display_name(path);
    GString *json = reply_begin();
    json_put_text(json, "path", shown);
    json_put_integer(json, "bytes", stat(path, &status) == 0 ? status.st_size : 0);
    return reply_send(call, 201, json);
}
