/* GET /fields: what a filter on a gallery can ask for. */
#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/gallery/field_summary.h"

static void put_value(GString *json, const char *name, const cJSON *value) {
    if (value && cJSON_IsNumber(value)) {
        json_put_exactly(json, name, value->valuedouble);
        return;
    }
    g_autofree char *text = value ? cJSON_PrintUnformatted(value) : NULL;
    json_put_raw(json, name, text);
}

static void put_field(GString *json, const void *item) {
    static const char *const TYPES[FIELD_TYPES] = {"number", "string", "boolean"};
    const FieldSummary *field = item;
    json_put_text(json, "name", field->name);
    json_put_text(json, "type", TYPES[field->type]);
    json_put_integer(json, "subjects", (int64_t)field->subjects);
    put_value(json, "min", field->min);
    put_value(json, "max", field->max);
    json_put_integer(json, "distinct", (int64_t)field->distinct);
    json_open(json, "values", '[');
    for (size_t i = 0; i < field->value_count; i++) {
        json_open(json, NULL, '{');
        put_value(json, "value", field->values[i].value);
        json_put_integer(json, "subjects", (int64_t)field->values[i].subjects);
        json_close(json, '}');
    }
    json_close(json, ']');
}

bool handle_list_fields(Call *call, GError **error) {
    g_auto(FieldList) list = {0};
    if (!field_list_read(call->service, call->gallery, &list, error))
        return false;
    GString *json = reply_begin();
    json_put_integer(json, "subjects", (int64_t)list.subjects);
    reply_put_list(json, "fields", list.fields, put_field);
    json_put_bool(json, "fields_left_out", list.fields_left_out);
    return reply_send(call, 200, json);
}
