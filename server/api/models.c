/* The model in force, and changing it. */
#include "core/runtime/model/model_file.h"
#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/gallery/switch.h"

static void put_calibrated_pairs(GString *json, const CfModel *model) {
    json_open(json, "calibrated", '[');
    for (int a = 0; a < model->modality_count; a++)
        for (int b = a; b < model->modality_count; b++) {
            if (model->calibration[a][b].pairs == 0)
                continue;
            json_open(json, NULL, '[');
            json_put_text(json, NULL, model->modalities[a].name);
            json_put_text(json, NULL, model->modalities[b].name);
            json_close(json, ']');
        }
    json_close(json, ']');
}

static bool has_raw_network(const CfModel *model) {
    bool has = false;
    for (int b = 0; b < model->recipe.block_count; b++)
        has |= cf_model_block_is_raw(model, b);
    return has;
}

void put_model_warnings(GString *json, const Call *call) {
    if (g_str_equal(call->engine->model->method, "basic"))
        json_put_text(json, NULL,
                      "This is the basic model, which uses no network. It is less accurate than "
                      "the built-in model, and poor on near-infrared. Run crossface-get-weights, "
                      "then PUT /model?name=built-in to carry everyone over.");
    if (has_raw_network(call->engine->model))
        json_put_text(json, NULL,
                      "A network of this model is not calibrated, so it matches less well. "
                      "Run crossface calibrate, then PUT its model to /model.");
    if (!cf_extractor_finder(call->engine->extractor, NULL))
        json_put_text(json, NULL,
                      "No face detector is loaded, so every picture needs eye points. The daemon's "
                      "log gives the cause.");
}

bool handle_get_model(Call *call, G_GNUC_UNUSED GError **error) {
    const CfModel *model = call->engine->model;
    GString *json = reply_begin();
    json_put_text(json, "id", model->id);
    json_put_text(json, "method", model->method);
    json_put_integer(json, "dimension", (int64_t)model->dimension);
    json_open(json, "modalities", '[');
    for (int i = 0; i < model->modality_count; i++)
        json_put_text(json, NULL, model->modalities[i].name);
    json_close(json, ']');
    json_open(json, "bands", '[');
    for (int i = 0; i < model->recipe.band_count; i++)
        json_put_text(json, NULL, model->recipe.bands[i]);
    json_close(json, ']');
    put_calibrated_pairs(json, model);
    json_put_bool(json, "detects_faces", cf_extractor_finder(call->engine->extractor, NULL));
    json_open(json, "warnings", '[');
    put_model_warnings(json, call);
    json_close(json, ']');
    return reply_send(call, 200, json);
}

static void put_obstacle(GString *json, const void *item) {
    const Obstacle *obstacle = item;
    json_put_text(json, "gallery", obstacle->gallery);
    json_put_text(json, "subject", obstacle->subject);
    json_put_text(json, "id", obstacle->id);
    json_put_text(json, "reason", obstacle->reason);
}

static bool send_switch(Call *call, unsigned status_code, GError **error) {
    static const char *const STATES[] = {
        [SWITCH_NONE] = "none", [SWITCH_RUNNING] = "running", [SWITCH_STOPPED] = "stopped"};
    g_auto(SwitchStatus) status = {0};
    if (!switch_status(call->service, (size_t)call_number(call, P_LIMIT), &status, error))
        return false;
    g_autoptr(Engine) engine = service_engine(call->service);
    GString *json = reply_begin();
    json_put_text(json, "state", STATES[status.state]);
    json_put_text(json, "model", engine->model->id);
    json_put_text(json, "next_model", status.state == SWITCH_NONE ? NULL : status.model);
    json_put_integer(json, "done", (int64_t)status.done);
    json_put_integer(json, "total", (int64_t)status.total);
    json_put_integer(json, "obstacle_count", (int64_t)status.obstacle_count);
    reply_put_list(json, "obstacles", status.obstacles, put_obstacle);
    return reply_send(call, status_code, json);
}

/* Only the built-in names are opened: a request never names a path. */
static GBytes *chosen_model(const Call *call, GError **error) {
    const char *name = call_text(call, P_NAME);
    GBytes *file = argument_bytes(&call->arguments, P_FILE);
    if (!file == !name)
        return cf_fail_null(
            error, file ? CF_ERROR_INVALID : (CfStatus)API_MISSING_PARAMETER,
            "send either a model file as the body, or name=built-in, basic or network");
    if (file) /* a copy, since the switch outlives the request's body */
        return g_bytes_new(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    if (!cf_model_is_named(name))
        return cf_fail_null(
            error, CF_ERROR_INVALID,
            "name: must be network, built-in or basic; send any other model's file as the body");
    g_autoptr(CfModel) model = cf_model_open(name, call->api->settings->network, error);
    return model ? cf_model_encode(model) : NULL;
}

bool handle_switch_model(Call *call, GError **error) {
    g_autoptr(GBytes) model = chosen_model(call, error);
    return model && switch_start(call->service, model, &call->audit, error) &&
           send_switch(call, 202, error);
}

bool handle_get_switch(Call *call, GError **error) {
    return send_switch(call, 200, error);
}

bool handle_cancel_switch(Call *call, GError **error) {
    return switch_cancel(call->service, &call->audit, error) && reply_send_nothing(call);
}
