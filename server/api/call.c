#include "server/api/call.h"

#include "server/api/routing.h"
#include "server/compreface/translation.h"
#include "server/log.h"

#include <inttypes.h>

enum { REPLY_RESERVE = 2000 };

void call_time_stage(const Call *call, Stage stage, int64_t *since) {
    int64_t now = g_get_monotonic_time();
    metrics_add_stage(call->api->metrics, stage, now - *since);
    *since = now;
}

void call_note_decision(Call *call, const Audit *decision) {
    if (!call->decisions)
        call->decisions = g_array_new(false, false, sizeof(Audit));
    g_array_append_vals(call->decisions, decision, 1);
}

static bool check_deadline(const void *context, GError **error) {
    const Call *call = context;
    if (http_server_is_drained(call->api->server))
        return cf_fail(error, CF_ERROR_UNAVAILABLE, "the daemon is stopping");
    if (!key_is_in_force(call->api->service, call->key->id))
        return api_fail(error, API_UNAUTHORIZED, "the key has been revoked, or has expired");
    return !call->due || g_get_monotonic_time() < call->due ||
           cf_fail(error, CF_ERROR_UNAVAILABLE,
                   "the request has taken longer than the limit (request_seconds) of %zu seconds; "
                   "send fewer or simpler pictures, or try again later",
                   call->api->settings->request_seconds);
}

CfDeadline call_deadline(const Call *call) {
    return (CfDeadline){check_deadline, call};
}

bool call_claim_memory(const Call *call, Claim *claim, GError **error) {
    claim->key = call->key->id;
    claim->is_quick = call->exchange->intake.lane != HTTP_LANE_LOADER;
    claim->deadline = call_deadline(call);
    return budget_take(&call->api->pictures, claim, error);
}

bool call_renew_engine(Call *call) {
    g_autoptr(Engine) former = call->engine;
    call->engine = service_engine(call->service);
    return call->engine != former;
}

bool call_cursor(const Call *call, int64_t *cursor, GError **error) {
    const char *after = call_text(call, P_AFTER);
    *cursor = 0;
    return !after || !*after || g_ascii_string_to_signed(after, 10, 0, G_MAXINT64, cursor, NULL) ||
           cf_fail(error, CF_ERROR_INVALID, "after: must be the `next` of the page before");
}

GString *reply_begin(void) {
    return g_string_append_c(g_string_sized_new(REPLY_RESERVE), '{');
}

bool reply_send(Call *call, unsigned status, GString *json) {
    g_string_append(json, "}\n");
    http_reply_set(&call->exchange->reply, status, "application/json",
                   g_string_free_to_bytes(json));
    return true;
}

bool reply_send_nothing(Call *call) {
    http_reply_set(&call->exchange->reply, 204, NULL, NULL);
    return true;
}

void reply_put_list(GString *json, const char *name, const GPtrArray *items, PutMembers put) {
    json_open(json, name, '[');
    for (size_t i = 0; items && i < items->len; i++) {
        json_open(json, NULL, '{');
        put(json, items->pdata[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

const void *reply_page_end(const Call *call, const GPtrArray *page) {
    return page->len == call_number(call, P_LIMIT) ? page->pdata[page->len - 1] : NULL;
}

void reply_put_cursor(GString *json, int64_t cursor) {
    g_autofree char *text = cursor ? g_strdup_printf("%" PRId64, cursor) : NULL;
    json_put_text(json, "next", text);
}

void reply_error(Call *call, const GError *error) {
    call->failure = error_spec(error);
    unsigned status = call->failure->status;
    HttpReply *reply = &call->exchange->reply;
    if (status == 401)
        http_reply_add_header(reply, "WWW-Authenticate", "Bearer");
    if (status == 503)
        http_reply_add_header(reply, "Retry-After", "1");
    /* The messages of clients' own mistakes stay out of the log, since they may quote a name. */
    if (status >= 500 && status != 503)
        log_write(LEVEL_ERROR, "id=%s %s", call->id, error->message);
    if (error->code == CF_ERROR_UNAVAILABLE && call->exchange->intake.lane == HTTP_LANE_LOADER)
        log_write(LEVEL_WARNING, "id=%s %s", call->id, error->message);
    const HttpRequest *request = &call->exchange->request;
    GString *json = reply_begin();
    if (span_starts(route_path(request), COMPREFACE_PREFIX)) {
        reply_send(call, compreface_put_error(json, request, &call->arguments, error), json);
        return;
    }
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    json_open(json, "error", '{');
    json_put_text(json, "code", call->failure->code);
    json_put_text(json, "message", message);
    json_close(json, '}');
    reply_send(call, status, json);
}
