/* Also /detect and /embed. */
#include "server/api/faces.h"

#include "server/api/handlers.h"
#include "server/gallery/crop.h"

static void put_points(GString *json, const char *name, const CfPoint *points, int count) {
    json_open(json, name, '[');
    for (int i = 0; i < count; i++) {
        json_put_rounded(json, NULL, points[i].x);
        json_put_rounded(json, NULL, points[i].y);
    }
    json_close(json, ']');
}

static void put_quality(GString *json, const CfQuality *quality) {
    json_open(json, "quality", '{');
    json_put_rounded(json, "size", quality->size);
    json_put_rounded(json, "sharpness", quality->sharpness);
    json_put_rounded(json, "yaw", quality->yaw);
    json_put_rounded(json, "roll", quality->roll);
    json_close(json, '}');
}

void put_face(GString *json, const char *name, const CfFace *face) {
    json_open(json, name, '{');
    put_points(json, "box", (CfPoint[]){{face->x, face->y}, {face->width, face->height}}, 2);
    put_points(json, "eyes", face->points, 2);
    json_open(json, "landmarks", '[');
    for (int i = 0; i < CF_LANDMARKS; i++)
        put_points(json, NULL, &face->points[i], 1);
    json_close(json, ']');
    json_put_bool(json, "from_eyes", face->from_eyes);
    json_put_rounded(json, "confidence", face->confidence);
    put_quality(json, &face->quality);
    json_close(json, '}');
}

void put_embedded_face(GString *json, const char *name, const CfProbe *probe) {
    if (probe->has_face)
        put_face(json, name, &probe->face);
    else
        json_put_raw(json, name, NULL);
}

bool handle_detect(Call *call, GError **error) {
    int width, height;
    bool left_out = false;
    g_autoptr(GArray) faces = input_detect(call, &width, &height, &left_out, error);
    if (!faces)
        return false;
    GString *json = reply_begin();
    json_put_integer(json, "width", width);
    json_put_integer(json, "height", height);
    json_put_bool(json, "faces_left_out", left_out);
    json_open(json, "faces", '[');
    for (size_t i = 0; i < faces->len; i++)
        put_face(json, NULL, &g_array_index(faces, CfFace, i));
    json_close(json, ']');
    return reply_send(call, 200, json);
}

static bool put_preview(GString *json, GBytes *crop, GError **error) {
    CfPoint eyes[2];
    g_autoptr(GBytes) jpeg = crop_picture(crop, NULL, eyes, error);
    if (!jpeg)
        return false;
    json_open(json, "preview", '{');
    json_put_base64(json, "image", g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg));
    put_points(json, "eyes", eyes, 2);
    json_close(json, '}');
    return true;
}

bool handle_embed(Call *call, GError **error) {
    g_auto(FaceInput) input = {.call = call,
                               .parameters = &MAIN_PARAMETERS,
                               .purpose = CF_PURPOSE_EMBEDDING,
                               .wants_crop = call_flag(call, P_PREVIEW)};
    if (!input_embed(&input, error))
        return false;
    const CfModel *model = call->engine->model;
    g_autoptr(GString) json = reply_begin();
    json_put_text(json, "model", model->id);
    json_put_text(json, "modality", model->modalities[input.faces->modality].name);
    json_put_base64(json, "embedding", input.faces->values, model->dimension * sizeof(float));
    put_embedded_face(json, "face", input.faces);
    return (!input.crop || put_preview(json, input.crop, error)) &&
           reply_send(call, 200, g_steal_pointer(&json));
}
