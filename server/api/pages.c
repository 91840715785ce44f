/* The files that are built into the program. */
#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/console/console.h"

static bool send_file(Call *call, const char *path, GError **error) {
    const ConsoleFile *file = console_find(path);
    if (!file)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "the console has no such file");
    HttpReply *reply = &call->exchange->reply;
    http_reply_add_header(reply, "Content-Security-Policy", CONSOLE_POLICY);
    http_reply_add_header(reply, "Referrer-Policy", "no-referrer");
    http_reply_set(reply, 200, file->media_type, g_bytes_new_static(file->bytes, file->size));
    return true;
}

bool handle_console(Call *call, GError **error) {
    return send_file(call, "/", error);
}

bool handle_console_file(Call *call, GError **error) {
    const char *target = call->exchange->request.target;
    g_autofree char *path = g_strndup(target, strcspn(target, "?"));
    return send_file(call, path, error);
}

bool handle_openapi(Call *call, GError **error) {
    return send_file(call, "/openapi.json", error);
}
