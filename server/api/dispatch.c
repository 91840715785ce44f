#include "server/api/dispatch.h"

#include "core/runtime/image/loader/client.h"
#include "server/api/call.h"
#include "server/api/handlers.h"
#include "server/api/origins.h"
#include "server/api/routing.h"
#include "server/gallery/search.h"
#include "server/log.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static Call *call_new(Api *api, HttpExchange *exchange) {
    Call *call = exchange->call = g_new0(Call, 1);
    call->api = api;
    call->exchange = exchange;
    call->started = g_get_monotonic_time();
    snprintf(call->id, sizeof call->id, "%016" PRIx64, api->next_request++);
    http_reply_add_header(&exchange->reply, "X-Request-Id", call->id);
    http_reply_add_header(&exchange->reply, "Cache-Control", "no-store");
    http_reply_add_header(&exchange->reply, "X-Content-Type-Options", "nosniff");
    return call;
}

static bool find_route(Call *call, GError **error) {
    Span path = route_path(&call->exchange->request);
    call->route = route_find(call->exchange->request.method, path, error);
    if (call->route)
        return true;
    g_autofree char *methods = route_methods(path);
    if (*methods)
        http_reply_add_header(&call->exchange->reply, "Allow", methods);
    return false;
}

static bool check_rate(Call *call, GError **error) {
    double wait = limiter_take(call->api->limiter, call->key, call->started);
    if (wait == 0)
        return true;
    g_autofree char *seconds = g_strdup_printf("%.0f", ceil(MIN(wait, G_MAXINT32)));
    http_reply_add_header(&call->exchange->reply, "Retry-After", seconds);
    return api_fail(error, API_RATE_LIMITED, "this key may make %g requests a second",
                    call->key->rate);
}

static Key *authenticate(const Call *call, GError **error) {
    const HttpRequest *request = &call->exchange->request;
    Span in_path = route_secret(call->route, request);
    if (in_path.size)
        return access_find_key(call->api->service, in_path, error);
    if (call->route->native_action && request->api_key)
        return access_find_key(call->api->service, span_of(request->api_key), error);
    return access_authenticate(call->api->service, request->authorization, error);
}

/* Requests with no key, or over their rate, are logged but not audited: they could fill the disk.
 */
static bool authorize(Call *call, GError **error) {
    call->key = authenticate(call, error);
    if (!call->key || !check_rate(call, error))
        return false;
    call->scope = scope_named(call->key->scope);
    const char *action =
        call->route->native_action ? call->route->native_action : call->route->action;
    call->audit = (Audit){.key = call->key->name, .action = action, .request = call->id};
    return access_check_route(call->key, call->route, error);
}

static bool limit_body(Call *call, GError **error) {
    const char *encoding = call->exchange->request.content_encoding;
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0)
        return api_fail(error, API_UNSUPPORTED_ENCODING, "send the body with no Content-Encoding");
    const size_t limits[] = {
        [BODY_FIELDS] = FIELDS_BODY_LIMIT,
        [BODY_PICTURES] = call->api->settings->max_body,
        [BODY_MODEL] = call->api->settings->max_model,
        [BODY_LINES] = LINE_LIMIT,
    };
    const Route *route = call->route;
    call->exchange->intake =
        (HttpIntake){route->lane, call->key->id, limits[route->body], route->body == BODY_LINES};
    return true;
}

static void admit(HttpExchange *exchange, void *api) {
    Call *call = call_new(api, exchange);
    if (origins_answer(call->api->settings->allowed_origins, exchange))
        return;
    g_autoptr(GError) error = NULL;
    bool admitted =
        find_route(call, &error) &&
        (call->route->scope == SCOPE_PUBLIC ? call->route->handle(call, &error)
                                            : authorize(call, &error) && limit_body(call, &error));
    if (!admitted)
        reply_error(call, error);
}

/* A streamed body is stored in batches, so its failure must say how much was kept. */
static void say_what_was_kept(const Call *call, GError *error) {
    size_t kept = call->stream.lines, in_doubt = call->stream.lines_in_doubt;
    g_autofree char *sure = g_strdup_printf("lines 1 to %zu were imported", kept);
    g_autofree char *unsure =
        g_strdup_printf("either all or none of lines %zu to %zu were imported", kept + 1, in_doubt);
    if (kept || !in_doubt)
        append_advice(error, kept ? sure : "nothing was imported");
    if (in_doubt)
        append_advice(error, unsure);
}

static void fail(Call *call, GError *error) {
    if (call->exchange->intake.streamed)
        say_what_was_kept(call, error);
    reply_error(call, error);
}

static void refuse(HttpExchange *exchange, HttpRefusal reason) {
    g_autoptr(GError) error = NULL;
    if (reason == HTTP_BODY_TOO_LARGE)
        cf_set_error(&error, CF_ERROR_TOO_LARGE, "%s is larger than the limit of %zu bytes",
                     exchange->intake.streamed ? "a line" : "the body",
                     exchange->intake.body_limit);
    else if (reason == HTTP_STOPPING)
        cf_set_error(&error, CF_ERROR_UNAVAILABLE, "the daemon is stopping");
    else
        cf_set_error(&error, (CfStatus)API_BUSY,
                     "the %s, or this key's share of it, is full; try again shortly",
                     reason == HTTP_QUEUE_FULL ? "queue" : "memory for requests");
    fail(exchange->call, error);
}

/* Two pictures are compared with no gallery, and erasing everywhere concerns all of them. */
static bool uses_gallery(const Call *call) {
    if (call->route->handle == handle_verify)
        return call_has(call, P_SUBJECT) || call_has(call, P_REFERENCE_TEMPLATE) ||
               (call_has(call, P_TEMPLATE) && !call_has(call, P_TEMPLATE_GALLERY));
    return call->route->parameters & TAKES(GALLERY) && !call_flag(call, P_ALL_GALLERIES);
}

static const char *usual_gallery(const Key *key) {
    char **allowed = key->galleries;
    return allowed && allowed[0] && !allowed[1] ? allowed[0] : DEFAULT_GALLERY;
}

static bool choose_galleries(Call *call, GError **error) {
    char **names = call->arguments.values[P_GALLERIES].names;
    if (call_has(call, P_GALLERY))
        return cf_fail(error, CF_ERROR_INVALID, "galleries: send either it or gallery, not both");
    if (g_strv_length(names) > MAX_SEARCHED_GALLERIES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "galleries: more than the limit of %d",
                       MAX_SEARCHED_GALLERIES);
    call->audit.gallery = names[0];
    call->audit.galleries = names;
    for (char **name = names; *name; name++)
        if (!access_check_gallery(call->key, P_GALLERIES, *name, error))
            return false;
    call->gallery = names[0];
    call->galleries = names;
    return true;
}

static bool choose_gallery(Call *call, GError **error) {
    if (!uses_gallery(call))
        return true;
    if (call_has(call, P_GALLERIES))
        return choose_galleries(call, error);
    const char *gallery =
        call_has(call, P_GALLERY) ? call_text(call, P_GALLERY) : usual_gallery(call->key);
    call->audit.gallery = gallery;
    if (!access_check_gallery(call->key, P_GALLERY, gallery, error))
        return false;
    call->gallery = gallery;
    return true;
}

/* A slow upload or a long queue must not outlast the revocation of its key. */
static bool check_key_again(const Call *call, GError **error) {
    g_autoptr(Key) key = authenticate(call, error);
    return key;
}

static bool prepare(Call *call, GError **error) {
    if (!call->due && call->route->body == BODY_PICTURES)
        call->due =
            call->exchange->queued + (int64_t)call->api->settings->request_seconds * G_USEC_PER_SEC;
    if (!check_key_again(call, error) || !cf_deadline_check(call_deadline(call), error))
        return false;
    if (call->engine)
        return true; /* a later batch of a streamed body, or another lane */
    int64_t since = call->exchange->queued;
    call_time_stage(call, STAGE_QUEUE, &since);
    call->service = service_within(call->api->service, call->key->filter, error);
    if (!call->service)
        return false;
    call->engine = service_engine(call->service);
    bool ready =
        route_read_arguments(call->route, &call->exchange->request, &call->arguments, error) &&
        access_check_arguments(call->key, &call->arguments, error) && choose_gallery(call, error);
    call_time_stage(call, STAGE_PARSE, &since);
    return ready;
}

static size_t consume(HttpExchange *exchange) {
    g_autoptr(GError) error = NULL;
    size_t used = 0;
    if (!prepare(exchange->call, &error) || !import_lines(exchange->call, &used, &error))
        fail(exchange->call, error);
    return used;
}

/* A picture that met a change of model half-way is simply embedded again. */
static bool can_start_over(Call *call, const GError *error) {
    ParameterSet tied = TAKES(EMBEDDING) | TAKES(REFERENCE_EMBEDDING) | TAKES(MODEL);
    if (error->code != CF_ERROR_WRONG_MODEL || call->route->body != BODY_PICTURES ||
        call->arguments.given & tied)
        return false;
    return call_renew_engine(call);
}

static bool handle(Call *call, GError **error) {
    while (!call->route->handle(call, error)) {
        g_clear_pointer(&call->decisions, g_array_unref); /* nobody is told of them */
        if (!can_start_over(call, *error))
            return false;
        g_clear_error(error);
    }
    return true;
}

/* `failure` is NULL for a success. An import that stops after some batches gets a second entry,
 * since the first was written with them. */
static void audit(Call *call, const char *failure) {
    if (call->audited || !call->audit.action || (call->route->unaudited && !failure))
        return;
    if (failure) {
        call->audit.outcome = failure;
        call->audit.recorded = false;
    }
    for (size_t i = 0; call->decisions && i < call->decisions->len; i++)
        audit_record(call->api->service, &g_array_index(call->decisions, Audit, i));
    if (!call->decisions)
        audit_record(call->api->service, &call->audit);
    call->audited = true;
}

static const char *failure_code(const Call *call) {
    return call->failure ? call->failure->code : NULL;
}

/* Only now that the body is parsed is it known whether a picture may take seconds to read. */
static bool changes_lane(Call *call) {
    HttpLane *lane = &call->exchange->intake.lane;
    if (*lane == HTTP_LANE_LOADER || !arguments_any_picture(&call->arguments, cf_loader_reads))
        return false;
    *lane = HTTP_LANE_LOADER;
    return true;
}

static void respond(HttpExchange *exchange) {
    Call *call = exchange->call;
    g_autoptr(GError) error = NULL;
    bool ready = prepare(call, &error);
    if (ready && changes_lane(call))
        return;
    if (!ready || !handle(call, &error))
        fail(call, error);
    audit(call, failure_code(call));
}

static HttpPiece produce(HttpExchange *exchange, GBytes **piece) {
    Call *call = exchange->call;
    g_autoptr(GError) error = NULL;
    HttpPiece outcome = check_key_again(call, &error) ? call->route->produce(call, piece, &error)
                                                      : HTTP_PIECE_FAILED;
    if (error) {
        call->failure = error_spec(error);
        log_write(LEVEL_ERROR, "id=%s the reply is cut short: %s", call->id, error->message);
    }
    return outcome;
}

/* The route's pattern stands for the URL, which may hold a subject's name. */
static void log_call(const Call *call, bool delivered, int64_t duration) {
    const Route *route = call->route;
    g_autofree char *key = g_uri_escape_string(call->key ? call->key->name : "-", NULL, false);
    log_write(LEVEL_REQUEST, "id=%s peer=%s key=%.100s route=\"%s %s\" status=%u ms=%.2f%s%s%s",
              call->id, call->exchange->request.peer, key, route ? route->method : "-",
              route ? route->path : "-", call->exchange->reply.status, (double)duration / 1000,
              call->failure ? " error=" : "", call->failure ? call->failure->code : "",
              delivered ? "" : " delivered=no");
}

static void finish(HttpExchange *exchange, bool delivered) {
    Call *call = exchange->call;
    int64_t duration = g_get_monotonic_time() - call->started;
    if (exchange->reply.status)
        metrics_add_request(call->api->metrics, call->route, call->failure, duration);
    audit(call, exchange->reply.status ? failure_code(call) : "abandoned");
    log_call(call, delivered, duration);
    if (call->events.open)
        limiter_close_stream(call->api->limiter, call->key);
    g_clear_pointer(&call->decisions, g_array_unref);
    arguments_clear(&call->arguments);
    g_clear_pointer(&call->engine, engine_unref);
    g_clear_pointer(&call->service, service_leave);
    g_clear_pointer(&call->key, key_unref);
    g_free(call);
}

static bool is_barred(int64_t key, void *api) {
    return !key_is_in_force(((Api *)api)->service, key);
}

HttpApplication api_application(Api *api) {
    return (HttpApplication){admit, refuse, finish, consume, respond, produce, is_barred, api};
}
