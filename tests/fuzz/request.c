/* A request, as "METHOD TARGET\nCONTENT-TYPE\nBODY", up to the arguments that a handler gets. */
#include "core/runtime/base/json.h"
#include "server/api/routes.h"
#include "server/api/routing.h"
#include "tests/fuzz/fuzz.h"

/* Handlers put text into replies and the database without looking at it again. */
static void check_values(const Arguments *arguments) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        ParameterType type = PARAMETERS[parameter].type;
        if (!argument_given(arguments, parameter) ||
            (type != TYPE_NAME && type != TYPE_TEXT && type != TYPE_OBJECT))
            continue;
        const char *text = argument_text(arguments, parameter);
        g_assert(g_utf8_validate(text, -1, NULL));
        g_autoptr(cJSON) object = type == TYPE_OBJECT ? cJSON_Parse(text) : NULL;
        g_assert(type != TYPE_OBJECT || cJSON_IsObject(object));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span body = {(const char *)data, size};
    g_autofree char *method = span_copy(span_cut(&body, ' '));
    g_autofree char *target = span_copy(span_cut(&body, '\n'));
    g_autofree char *type = span_copy(span_cut(&body, '\n'));
    HttpRequest request = {.method = method,
                           .target = target,
                           .content_type = *type ? type : NULL,
                           .body = body.data,
                           .body_size = body.size};
    const Route *route = route_find(method, route_path(&request), NULL);
    if (!route || route->scope == SCOPE_PUBLIC)
        return 0;
    g_autoptr(GError) error = NULL;
    g_auto(Arguments) arguments = {0};
    g_auto(Arguments) line = {.accepted = LINE_PARAMETERS};
    bool read = route_read_arguments(route, &request, &arguments, &error) &&
                (route->body != BODY_LINES || arguments_read_json(&line, body, &error));
    g_assert(read == !error);
    check_values(&arguments);
    check_values(&line);
    return 0;
}
