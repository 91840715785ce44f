#include "server/compreface/translation.h"

#include "server/text/json_writer.h"

static const struct {
    const char *theirs, *ours;
} NAMES[] = {{"file", "image"}, {"target_image", "image"}, {"source_image", "reference"}};

/* Its clients send members of their own, which it ignores. */
static Span rename_argument(const Arguments *arguments, Span name) {
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (span_is(name, NAMES[i].theirs))
            name = span_of(NAMES[i].ours);
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (arguments->accepted & PARAMETER_BIT(parameter) &&
            span_is(name, PARAMETERS[parameter].name))
            return name;
    return (Span){0};
}

GString *compreface_adapt(const Route *route, Arguments *arguments, Span *body) {
    /* A misspelt `subject` must not delete everyone. */
    if (!g_str_equal(route->method, "DELETE"))
        arguments->rename = rename_argument;
    arguments->never_empty |= TAKES(SUBJECT);
    Span array = json_trim(*body);
    if (!(route->parameters & TAKES(IMAGE_IDS)) || !span_starts(array, "["))
        return NULL;
    GString *object = g_string_new("{\"image_ids\":");
    g_string_append_c(g_string_append_len(object, array.data, (gssize)array.size), '}');
    *body = (Span){object->str, object->len};
    return object;
}

typedef struct {
    unsigned status;
    int code;
} Failure;

/* Refusals that CompreFace does not have, such as 403, 429 and 503, keep our status. */
static Failure failure_of(const HttpRequest *request, const Arguments *arguments,
                          const GError *error) {
    unsigned status = error_spec(error)->status;
    switch (error->code) {
    case API_UNAUTHORIZED:
        return request->api_key || request->authorization ||
                       strstr(request->target, COMPREFACE_PREFIX "static/")
                   ? (Failure){404, 10}
                   : (Failure){400, 20};
    case CF_ERROR_NO_FACE:
        return (Failure){400, 28};
    case CF_ERROR_SEVERAL_FACES:
        return (Failure){400, 31};
    case CF_ERROR_BAD_PICTURE:
    case CF_ERROR_UNSUPPORTED_FORMAT:
        return (Failure){400, 21};
    case CF_ERROR_INVALID:
        return (Failure){400, 26};
    case API_MISSING_PARAMETER:
        return (Failure){400, g_str_has_prefix(error->message, "subject") ? 33 : 34};
    case API_MALFORMED:
    case API_UNKNOWN_PARAMETER:
        return (Failure){400, 36};
    case CF_ERROR_CONFLICT:
        return (Failure){400, 43};
    case CF_ERROR_NOT_FOUND:
        return (Failure){404, argument_given(arguments, P_ID) ? 44 : 42};
    default:
        return status == 500   ? (Failure){500, 41}
               : status == 422 ? (Failure){400, 0}
                               : (Failure){status, 0};
    }
}

unsigned compreface_put_error(GString *json, const HttpRequest *request, const Arguments *arguments,
                              const GError *error) {
    Failure failure =
        error->domain == CF_ERROR ? failure_of(request, arguments, error) : (Failure){500, 41};
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    json_put_text(json, "message",
                  failure.code == 20 ? "a key is required: send the header x-api-key" : message);
    json_put_integer(json, "code", failure.code);
    return failure.status;
}
