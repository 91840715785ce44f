#include "server/api/routing.h"

#include "server/api/forms.h"
#include "server/api/routes.h"
#include "server/compreface/translation.h"

typedef struct {
    Span name, value; /* of the parameter, if there is one */
    Span secret;
} Variable;

/* The path is split before it is unescaped, so that a name may hold a slash. */
static bool path_matches(const char *pattern, Span path, Variable *variable) {
    const char *brace = strchrnul(pattern, '{');
    size_t head = brace - pattern;
    if (path.size < head || memcmp(path.data, pattern, head) != 0)
        return false;
    if (!*brace)
        return path.size == head;
    const char *tail = strchr(brace, '}') + 1;
    Span rest = span_after(path, head), value = span_cut(&rest, '/');
    if (g_str_has_prefix(brace, KEY_IN_PATH)) {
        variable->secret = value;
    } else {
        variable->name = span_between(brace + 1, tail - 1);
        variable->value = value;
    }
    return value.size && path_matches(tail, span_after(path, head + value.size), variable);
}

/* An address that ends with a slash doubles the first one. CompreFace also ignores a last one, but
 * in a DELETE that may be all that is left of an empty name. */
Span route_path(const HttpRequest *request) {
    Span target = span_of(request->target), path = span_cut(&target, '?');
    while (span_starts(path, "//"))
        path = span_after(path, 1);
    if (span_starts(path, COMPREFACE_PREFIX) && path.size > strlen(COMPREFACE_PREFIX) &&
        !g_str_equal(request->method, "DELETE"))
        path.size -= path.data[path.size - 1] == '/';
    return path;
}

Span route_secret(const Route *route, const HttpRequest *request) {
    Variable variable = {0};
    path_matches(route->path, route_path(request), &variable);
    return variable.secret;
}

char *route_methods(Span path) {
    GString *methods = g_string_new(NULL);
    for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++)
        if (path_matches(route->path, path, &(Variable){0}))
            g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
    return g_string_free(methods, false);
}

const Route *route_find(const char *method, Span path, GError **error) {
    if (g_str_equal(method, "HEAD"))
        method = "GET";
    for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++)
        if (g_str_equal(route->method, method) && path_matches(route->path, path, &(Variable){0}))
            return route;
    g_autofree char *methods = route_methods(path);
    if (*methods)
        return cf_fail_null(error, (CfStatus)API_WRONG_METHOD, "this path takes %s, not %.16s",
                            methods, method);
    return cf_fail_null(error, (CfStatus)API_UNKNOWN_ROUTE,
                        "no route has this path; /openapi.json lists them, and a slash in a name "
                        "is written %%2F");
}

static bool read_path(const Route *route, Span path, Arguments *arguments, GError **error) {
    Variable variable = {0};
    if (!path_matches(route->path, path, &variable) || !variable.name.size)
        return true;
    g_autoptr(GString) value = form_unescape(variable.value, false, error);
    return value && arguments_add(arguments, variable.name, (Span){value->str, value->len},
                                  ORIGIN_TEXT, error);
}

/* A script whose variable is unset must not delete, merge or overwrite in the default gallery,
 * nor make a key that lacks a limit. */
static ParameterSet never_empty(const Route *route) {
    if (g_str_equal(route->method, "DELETE") || route->parameters & TAKES(SCOPE))
        return route->parameters;
    if (!(route->parameters & TAKES(GALLERY)))
        return TAKES(GALLERIES);
    return strchr(route->path, '{') && !g_str_equal(route->method, "GET") ? TAKES(GALLERY) : 0;
}

bool route_read_arguments(const Route *route, const HttpRequest *request, Arguments *arguments,
                          GError **error) {
    Span query = span_of(request->target);
    span_cut(&query, '?');
    Span body = {request->body, route->body == BODY_LINES ? 0 : request->body_size};
    arguments->accepted = route->parameters;
    arguments->never_empty = never_empty(route);
    arguments->takes_frames = route->takes_frames;
    G_GNUC_UNUSED g_autoptr(GString) adapted_body =
        route->native_action ? compreface_adapt(route, arguments, &body) : NULL;
    return read_path(route, route_path(request), arguments, error) &&
           arguments_read_query(arguments, query, error) &&
           arguments_read_body(arguments, request->content_type, body, error) &&
           arguments_require(arguments, route->required, error);
}
