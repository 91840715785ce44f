/* /layout: the subjects and modalities that `crossface import` would give a folder's pictures. */
#include "core/runtime/enrol/layout.h"
#include "server/api/call.h"
#include "server/api/handlers.h"

enum { MAX_PATHS = 500000, MAX_PATH_BYTES = 4096 };

static bool check_path(Span path, size_t line, GError **error) {
    if (line > MAX_PATHS)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "lists more than the limit of %d files",
                       MAX_PATHS);
    if (path.size > MAX_PATH_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "line %zu is longer than the limit of %d bytes",
                       line, MAX_PATH_BYTES);
    return g_utf8_validate_len(path.data, path.size, NULL) ||
           cf_fail(error, CF_ERROR_INVALID, "line %zu is not UTF-8 text", line);
}

/* The lines that name pictures, as `find .` or an editor may have written them. */
static GPtrArray *read_pictures(GBytes *list, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    Span rest = {g_bytes_get_data(list, NULL), g_bytes_get_size(list)};
    if (span_starts(rest, "\xEF\xBB\xBF"))
        rest = span_after(rest, 3);
    for (size_t line = 1; rest.size; line++) {
        Span text = span_cut(&rest, '\n');
        text.size -= text.size && text.data[text.size - 1] == '\r';
        if (!check_path(text, line, error))
            return NULL;
        g_autofree char *path = span_copy(span_starts(text, "./") ? span_after(text, 2) : text);
        if (cf_is_picture_name(path) && !cf_folder_skips(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return g_steal_pointer(&paths);
}

static bool put_picture(GString *json, const Call *call, CfFolderLayout layout, const char *path,
                        GError **error) {
    const char *usual = call_has(call, P_MODALITY) ? call_text(call, P_MODALITY) : "photo";
    g_auto(CfLabel) label = {0};
    if (!cf_folder_label(layout, path, usual, &label, error))
        return false;
    json_open(json, NULL, '{');
    json_put_text(json, "path", path);
    json_put_text(json, "subject", label.subject);
    json_put_text(json, "modality", label.modality);
    json_close(json, '}');
    const CfModel *model = call->engine->model;
    return model->recipe.band_count || cf_model_modality(model, label.modality, error) >= 0;
}

bool handle_layout(Call *call, GError **error) {
    g_autoptr(GPtrArray) paths = read_pictures(argument_bytes(&call->arguments, P_FILE), error);
    CfFolderLayout layout;
    if (!paths || !cf_folder_find_layout(paths, &layout, error))
        return blame(error, "file");
    g_autoptr(GString) json = reply_begin();
    json_open(json, "pictures", '[');
    for (size_t i = 0; i < paths->len; i++)
        if (!put_picture(json, call, layout, paths->pdata[i], error))
            return blame(error, "file");
    json_close(json, ']');
    return reply_send(call, 200, g_steal_pointer(&json));
}
