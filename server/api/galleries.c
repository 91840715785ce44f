#include "server/gallery/galleries.h"
#include "server/api/call.h"
#include "server/api/handlers.h"

static void put_gallery(GString *json, const void *item) {
    const Gallery *gallery = item;
    json_put_text(json, "name", gallery->name);
    json_put_integer(json, "subjects", (int64_t)gallery->subjects);
    json_put_integer(json, "templates", (int64_t)gallery->templates);
    json_put_bool(json, "keep_crops", gallery->keep_crops);
    json_put_time(json, "created", gallery->created);
}

static bool send_gallery(Call *call, unsigned status, GError **error) {
    g_autoptr(Gallery) gallery = gallery_get(call->service, call->gallery, error);
    if (!gallery)
        return false;
    GString *json = reply_begin();
    put_gallery(json, gallery);
    return reply_send(call, status, json);
}

bool handle_list_galleries(Call *call, GError **error) {
    g_autoptr(GPtrArray) allowed = gallery_list(call->service, call->key->galleries, error);
    if (!allowed)
        return false;
    GString *json = reply_begin();
    reply_put_list(json, "galleries", allowed, put_gallery);
    return reply_send(call, 200, json);
}

bool handle_get_gallery(Call *call, GError **error) {
    return send_gallery(call, 200, error);
}

/* A gallery that exists keeps its setting unless the request has one. */
bool handle_put_gallery(Call *call, GError **error) {
    bool keep_crops = call_flag(call, P_KEEP_CROPS);
    if (gallery_create(call->service, call->gallery, keep_crops, &call->audit, error))
        return send_gallery(call, 201, error);
    if ((*error)->code != CF_ERROR_CONFLICT)
        return false;
    g_clear_error(error);
    return (!call_has(call, P_KEEP_CROPS) ||
            gallery_set_keep_crops(call->service, call->gallery, keep_crops, &call->audit,
                                   error)) &&
           send_gallery(call, 200, error);
}

bool handle_delete_gallery(Call *call, GError **error) {
    return gallery_delete(call->service, call->gallery, &call->audit, error) &&
           reply_send_nothing(call);
}
